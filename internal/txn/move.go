package txn

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/oas/oas/internal/atomicfile"
)

// move renames, or copies where it cannot: across mounts, and out of a lower
// layer of a container image.
func move(from, to string) error {
	err := os.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := copyInto(from, to); err != nil {
		return err
	}
	return os.RemoveAll(from)
}

func partial(path string) string {
	return filepath.Join(filepath.Dir(path), ".oas-partial-"+filepath.Base(path))
}

// copyInto makes the copy appear whole or not at all.
func copyInto(from, to string) error {
	err := copyEntry(from, partial(to))
	if err == nil {
		err = os.Rename(partial(to), to)
	}
	if err != nil {
		_ = os.RemoveAll(partial(to))
	}
	return err
}

func copyEntry(from, to string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return os.CopyFS(to, os.DirFS(from))
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	data, err := readSmall(from)
	if err != nil {
		return err
	}
	return atomicfile.Create(to, data, info.Mode().Perm(), true)
}
