package tree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/oas/oas/internal/fault"
)

// Write creates dir, whose parent must exist, and fills it. Every entry is made
// exclusively, so names that this file system merges fail instead of
// overwriting each other or leading through a link.
func (t *Tree) Write(dir string) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return t.writeInto(root, "")
}

// writeInto keeps a handle on each directory, so that every call into the root
// resolves a single name.
func (t *Tree) writeInto(root *os.Root, prefix string) error {
	for rest := t.entries; len(rest) > 0; {
		entry := rest[0]
		name, _, nested := strings.Cut(entry.Path[len(prefix):], "/")
		count := 1
		var err error
		if nested {
			inner := &Tree{entries: t.below(prefix + name)}
			count, err = len(inner.entries), inner.writeDir(root, prefix, name)
		} else {
			err = writeEntry(root, name, entry)
		}
		if errors.Is(err, fs.ErrExist) {
			return mergedNames(path.Join(prefix, name))
		} else if err != nil {
			return err
		}
		rest = rest[count:]
	}
	return nil
}

func (t *Tree) writeDir(parent *os.Root, prefix, name string) error {
	if err := parent.Mkdir(name, 0o777); err != nil {
		return err
	}
	root, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer root.Close()
	return t.writeInto(root, prefix+name+"/")
}

func writeEntry(root *os.Root, name string, entry Entry) error {
	if entry.Mode == Link {
		target, err := entry.Read()
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	mode := fs.FileMode(0o666)
	if entry.Mode == Executable {
		mode = 0o777
	}
	// O_NONBLOCK spares the four fcntl calls with which Go would set and clear it.
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, mode)
	if err != nil {
		return err
	}
	_, err = entry.WriteTo(file)
	return errors.Join(err, file.Close())
}

func mergedNames(name string) error {
	return fault.New(fault.UnsafeTree, "%q differs from another name only by case or accents, and this file system merges the two", name).
		WithFix("rename one of them in the package")
}
