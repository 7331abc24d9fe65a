package approval

import (
	"bytes"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/oas/oas/internal/tree"
	"github.com/oas/oas/resolve"
	"github.com/oas/oas/trust"
)

// largestDiffed is the size past which nobody reads a file's diff.
const largestDiffed = 512 << 10

// History is how content differs from what was last approved in its place.
type History struct {
	// Last is nil if nothing was approved before.
	Last *trust.Approval
	// Before is nil if no copy of that content is left.
	Before  *tree.Tree
	Changes []tree.Change
}

// HistoryOf compares a candidate with its last approval.
func HistoryOf(gate *trust.Gate, candidate trust.Candidate) (history History, err error) {
	if history.Last, history.Before, err = gate.Previous(candidate); history.Before != nil {
		history.Changes, err = tree.Compare(history.Before, candidate.Files())
	}
	return history, err
}

// Covers reports whether the last approval is of this seal.
func (h History) Covers(seal string) bool { return h.Last != nil && h.Last.Seal == seal }

// Diff is the unified diff of one path between two trees, or the reason that
// there is none. It is not escaped.
func Diff(before, after *tree.Tree, path string) (diff, withheld string) {
	var texts [2]string
	for i, files := range []*tree.Tree{before, after} {
		entry, found := files.Entry(path)
		if !found {
			continue
		}
		if entry.Size() > largestDiffed {
			return "", "too large to show"
		}
		data, err := entry.Read()
		switch {
		case err != nil:
			return "", err.Error()
		case entry.Mode == tree.Link:
			data = []byte("link to " + string(data) + "\n")
		// One NUL in a comment must not hide a script from review.
		case bytes.Count(data, []byte{0})*100 > len(data) && len(data) > 4<<10:
			return "", "binary"
		}
		texts[i] = string(data)
	}
	return strings.TrimSuffix(udiff.Unified("approved/"+path, "now/"+path, texts[0], texts[1]), "\n"), ""
}

// Standing is how an approval relates to what lies in its place today.
type Standing string

// The standings. Only a current approval lets anything run.
const (
	Current Standing = "current"
	Changed Standing = "changed"
	Missing Standing = "missing"
)

// StandingOf looks at what an approval was given for.
func StandingOf(loader *resolve.Loader, given trust.Approval) Standing {
	var seal string
	if given.Path != "" {
		own, err := trust.HashOwn(given.Path)
		if err != nil {
			return Missing
		}
		seal = own.Seal()
	} else {
		snapshot, _ := loader.Load(given.Scope)
		capability := held(snapshot.Target(), given.Capability)
		if capability == nil {
			return Missing
		}
		state, _ := capability.State() // What cannot be hashed is not what was approved.
		seal = state.Seal
	}
	if seal != given.Seal {
		return Changed
	}
	return Current
}
