package txn

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/oas/oas/internal/fault"
	"github.com/oas/oas/internal/limit"
	"github.com/oas/oas/internal/places"
	"github.com/oas/oas/internal/textfile"
)

// UnfinishedCode is the code of a transaction that was cut short and not undone.
const UnfinishedCode fault.Code = "unfinished-transaction"

// Unfinished reports whether a transaction is under way in a scope, or was cut short.
func Unfinished(scope string) bool { return places.Exists(filepath.Join(scope, Dir)) }

// Settle makes a scope fit to be read: it waits out a commit that is under way,
// and undoes one that was cut short. In a quiet scope it costs one system call.
func Settle(ctx context.Context, scope string, options Options) error {
	if !Unfinished(scope) {
		return nil
	}
	if paths := (area{scope, options.Accepted}); !places.Exists(paths.journalFile()) {
		// Nothing has moved yet, so a reader need not wait for a slow download.
		if unlock, free := tryLockScope(scope); free {
			defer unlock()
			return paths.recover()
		}
		return nil
	}
	tx, err := Begin(ctx, scope, options)
	if err == nil {
		tx.Close()
	}
	return err
}

func (a area) recover() error {
	info, err := os.Lstat(a.dir())
	if textfile.Missing(err) {
		return nil
	}
	if err == nil && info.IsDir() && places.Exists(a.journalFile()) {
		var record journal
		if record, err = a.readJournal(); err == nil {
			err = a.rollBack(record)
		}
	}
	if err == nil {
		err = os.RemoveAll(a.dir())
	}
	if err != nil {
		return fault.New(UnfinishedCode, "an interrupted change could not be undone: %v", err).At(a.dir(), 0).
			WithFix("remove the cause and run the command again; or delete this directory, then run oas install")
	}
	return nil
}

// rollBack can itself be cut short and run again.
func (a area) rollBack(record journal) error {
	for _, change := range slices.Backward(record.Swaps) {
		if err := a.undo(change); err != nil {
			return err
		}
	}
	for _, name := range slices.Backward(record.NewDirs) {
		if dir, err := a.target(swap{Name: name}); err == nil && places.IsDir(dir) {
			_ = os.Remove(dir) // One that has gained other content stays.
		}
	}
	return os.Remove(a.journalFile())
}

func (a area) undo(change swap) error {
	target, err := a.target(change)
	if err != nil {
		return err
	}
	_ = os.RemoveAll(partial(target))
	if change.Kind == replaceFile && !holds(target, change.Sum) {
		return nil // Never replaced, or edited since: either way not ours to touch.
	}
	hasPrevious := places.Exists(a.previous(change))
	created := !change.Existed && change.Kind != remove
	if created || hasPrevious && change.Kind != replaceFile {
		if err := os.RemoveAll(target); err != nil && !textfile.Missing(err) {
			return err
		}
	}
	if hasPrevious {
		return move(a.previous(change), target)
	}
	return nil
}

func holds(file, sum string) bool {
	data, err := readSmall(file)
	return err == nil && sumOf(data) == sum
}

func readSmall(file string) ([]byte, error) { return textfile.Read(file, limit.LockBytes) }
