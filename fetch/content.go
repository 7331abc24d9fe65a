package fetch

import (
	"bytes"
	"context"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/oas/oas/internal/cache"
	"github.com/oas/oas/internal/gitattr"
	"github.com/oas/oas/internal/limit"
	"github.com/oas/oas/internal/tree"
)

// content downloads the request's blobs, in one request, and builds its tree.
func (s *snapshot) content(ctx context.Context, spool *cache.Spool) (*tree.Tree, error) {
	found, err := s.list(ctx, forContent)
	if err != nil {
		return nil, err
	}
	ids := slices.Collect(maps.Values(found.attributes))
	for _, file := range found.files {
		ids = append(ids, file.id)
	}
	if err := s.transport.FetchBlobs(ctx, ids); err != nil {
		return nil, err
	}
	loader := &loader{snapshot: s, spool: spool, builder: tree.NewBuilder(), maxSize: limit.PackageBytes.Max(), blobs: map[string]*tree.Blob{}}
	if err := s.read(ctx, func() error { return loader.addAll(ctx, found) }); err != nil {
		return nil, err
	}
	return loader.builder.Tree()
}

// loader reads blobs into memory while the budget lasts, and to disk after.
type loader struct {
	*snapshot
	spool         *cache.Spool
	builder       *tree.Builder
	blobs         map[string]*tree.Blob
	held, maxSize int64
}

func (l *loader) addAll(ctx context.Context, found *listing) error {
	var rules gitattr.Rules
	for dir, id := range found.attributes {
		content, err := l.load(id, "blob")
		if err != nil {
			return err
		}
		rules.Add(dir, content)
	}
	for _, file := range found.files {
		blob, err := l.blob(file.id)
		if err == nil && file.mode == tree.Link {
			err = l.checkLink(file.path, blob)
		} else if err == nil {
			blob, err = l.convert(blob, rules.For(path.Join(found.root, file.path)))
		}
		if err != nil {
			return err
		}
		if err := l.builder.Add(tree.Entry{Path: file.path, Mode: file.mode, Blob: blob}); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) checkLink(name string, blob *tree.Blob) error {
	target, err := tree.Entry{Blob: blob}.Read()
	if err != nil || len(target) == 0 || len(target) >= maxPath || bytes.IndexByte(target, 0) >= 0 {
		return l.unsafe("the link %q has a target that no file system takes", name)
	}
	return nil
}

func (l *loader) blob(id string) (*tree.Blob, error) {
	if known, found := l.blobs[id]; found {
		return known, nil
	}
	err := l.objects(id, func(kind string, size int64, content io.Reader) (err error) {
		section, isOnDisk := content.(*io.SectionReader)
		switch {
		case kind != "blob":
			return l.unsafe("object %s is a %s, not a blob", id, kind)
		case size > l.maxSize-l.builder.Size():
			return limit.PackageBytes.Exceeded(l.place())
		case l.reserve(size):
			data := make([]byte, size)
			_, err = io.ReadFull(content, data)
			l.blobs[id] = tree.Bytes(data)
			return err
		case !isOnDisk:
			section, err = l.spool.Add(size, func(w io.Writer) error {
				_, err := io.CopyN(w, content, size)
				return err
			})
		}
		if err == nil {
			l.blobs[id] = cache.Section(section)
		}
		return err
	})
	return l.blobs[id], err
}

func (l *loader) reserve(size int64) bool {
	if size > tree.MemoryBudget-l.held {
		return false
	}
	l.held += size
	return true
}

func (l *loader) convert(blob *tree.Blob, conversion gitattr.Conversion) (*tree.Blob, error) {
	growth, err := conversion.Growth(blob)
	if growth == 0 {
		return blob, err
	}
	size := blob.Size() + growth
	if l.reserve(size) {
		converted := bytes.NewBuffer(make([]byte, 0, size))
		err := gitattr.WriteCRLF(converted, blob)
		return tree.Bytes(converted.Bytes()), err
	}
	section, err := l.spool.Add(size, func(w io.Writer) error { return gitattr.WriteCRLF(w, blob) })
	if err != nil {
		return nil, err
	}
	return cache.Section(section), nil
}
