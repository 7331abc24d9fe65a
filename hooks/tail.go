package hooks

// tailBytes bounds what is kept of a stream, and so the size of a hook's result.
const tailBytes = 1 << 20

// tail is a writer that remembers only the end of what it is given.
type tail struct {
	kept  []byte
	total int64
}

func (t *tail) Write(data []byte) (int, error) {
	t.total += int64(len(data))
	// Trimming at twice the bound copies each byte at most once.
	if t.kept = append(t.kept, data...); len(t.kept) > 2*tailBytes {
		t.kept = append(t.kept[:0], t.bytes()...)
	}
	return len(data), nil
}

func (t *tail) bytes() []byte { return t.kept[max(len(t.kept)-tailBytes, 0):] }

func (t *tail) cut() bool { return t.total > tailBytes }
