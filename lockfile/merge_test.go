package lockfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var mergeIDs = []string{"p.a", "p.b", "p.c", "p.d", "p.e"}

// pinAt locks a package at a version. Its dependencies come later in mergeIDs.
func pinAt(lock *Lock, id string, version int) {
	sum := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, id, version)))
	row := Package{Source: fmt.Sprintf("git:https://git.example/%s@v%d", id, version), Path: ".", Version: fmt.Sprint(version), Commit: sum[:40], Integrity: "sha256-" + sum, Seal: "sha256:" + sum}
	if next := slices.Index(mergeIDs, id) + version; version < 3 && next < len(mergeIDs) {
		if row.Dependencies = mergeIDs[next : next+1]; lock.Packages[mergeIDs[next]].Source == "" {
			pinAt(lock, mergeIDs[next], 3)
		}
	}
	lock.Packages[id] = row
	lock.Capabilities[id] = Capability{Version: row.Version, Package: id, Path: "main", Integrity: row.Integrity, Seal: row.Seal}
}

func edited(t *rapid.T, from *Lock) *Lock {
	lock := from.Clone()
	for range rapid.IntRange(0, 4).Draw(t, "edits") {
		id := rapid.SampledFrom(mergeIDs).Draw(t, "id")
		row, locked := lock.Capabilities[id]
		switch edit := rapid.IntRange(1, 5).Draw(t, "edit"); {
		case edit <= 3:
			pinAt(lock, id, edit)
		case edit == 4 && locked:
			row.Trusted = !row.Trusted
			lock.Capabilities[id] = row
		case len(lock.Dependents(id)) == 0:
			delete(lock.Packages, id)
			delete(lock.Capabilities, id)
		}
	}
	return lock
}

func taking(side Side) func(Conflict) (Side, error) {
	return func(Conflict) (Side, error) { return side, nil }
}

func mustMerge(t rapid.TB, base, ours, theirs *Lock, side Side) *Lock {
	merged, err := Merge(base, ours, theirs, taking(side))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Parse("merged", merged.Lock.Encode()); err != nil {
		t.Fatal(err)
	}
	return merged.Lock
}

func TestAMergeKeepsEachSidesChangesAndInventsNoTrust(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := edited(t, edited(t, New(rapid.IntRange(2, 3).Draw(t, "version"))))
		ours, theirs := edited(t, base), edited(t, base)
		merged, blind := mustMerge(t, base, ours, theirs, Ours), mustMerge(t, nil, ours, theirs, Ours)
		if !bytes.Equal(merged.Encode(), mustMerge(t, base, theirs, ours, Theirs).Encode()) {
			t.Fatal("the order of the sides matters")
		}
		if !bytes.Equal(mustMerge(t, base, ours, base, Theirs).Encode(), ours.Encode()) {
			t.Fatal("a side that changed nothing changed the result")
		}
		for _, id := range mergeIDs {
			want := ours.Packages[id].Version
			if want == base.Packages[id].Version {
				want = theirs.Packages[id].Version
			}
			if got := merged.Packages[id].Version; got != want && (want != "" || len(merged.Dependents(id)) == 0) {
				t.Fatalf("%s is at %q, want %q", id, got, want)
			}
			if blind.Packages[id].Version == "" && ours.Packages[id].Version+theirs.Packages[id].Version != "" {
				t.Fatalf("%s was lost without a base", id)
			}
			for _, row := range []Capability{merged.Capabilities[id], blind.Capabilities[id]} {
				if row.Trusted && row != ours.Capabilities[id] && row != theirs.Capabilities[id] {
					t.Fatalf("no side trusts %+v", row)
				}
			}
		}
	})
}

// markedByGit is nil if git merges the locks cleanly.
func markedByGit(t rapid.TB, dir, style string, locks ...*Lock) []byte {
	args := []string{"-c", "merge.conflictStyle=merge", "merge-file", "-p", style}
	for i, lock := range locks {
		args = append(args, filepath.Join(dir, fmt.Sprint(i)))
		if err := os.WriteFile(args[len(args)-1], lock.Encode(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	text, err := exec.Command("git", args...).Output()
	if err == nil {
		return nil
	}
	return text
}

func TestMarkersFromGitKeepWhatEachSideAdded(t *testing.T) {
	dir := t.TempDir()
	for _, style := range []string{"--no-diff3", "--diff3", "--zdiff3"} {
		for _, pair := range [][2]string{{"p.a", "p.b"}, {"p.d", "p.e"}, {"p.e", "p.a"}, {"p.b", "p.d"}} {
			base := New(3)
			pinAt(base, "p.c", 3)
			ours, theirs := base.Clone(), base.Clone()
			pinAt(ours, pair[0], 3)
			pinAt(theirs, pair[1], 3)
			text := markedByGit(t, dir, style, ours, base, theirs)
			if text == nil {
				continue
			}
			text = append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
			if _, err := Parse("lock", text); !errors.Is(err, ErrConflict) {
				t.Fatal(err)
			}
			readBase, readOurs, readTheirs, err := ParseConflict("lock", text)
			if err != nil || (readBase == nil) != (style == "--no-diff3") {
				t.Fatalf("%s %v: base %v, error %v", style, pair, readBase, err)
			}
			if got := mustMerge(t, readBase, readOurs, readTheirs, Ours); !bytes.Equal(got.Encode(), mustMerge(t, base, ours, theirs, Ours).Encode()) {
				t.Errorf("%s %v gives %v", style, pair, slices.Sorted(maps.Keys(got.Packages)))
			}
		}
	}
}

func TestACapabilityFromTwoPackagesIsRefused(t *testing.T) {
	ours, theirs := New(2), New(2)
	pinAt(ours, "p.a", 3)
	pinAt(theirs, "p.b", 3)
	theirs.Capabilities["p.a"] = theirs.Capabilities["p.b"]
	if _, err := Merge(nil, ours, theirs, nil); err == nil || !strings.Contains(err.Error(), "both p.a and p.b export") {
		t.Error(err)
	}
}

func FuzzParseConflict(f *testing.F) {
	ours, theirs := New(3), New(2)
	pinAt(ours, "p.a", 1)
	pinAt(theirs, "p.a", 2)
	f.Add(fmt.Appendf(nil, "<<<<<<< a\n%s||||||| b\n=======\n%s>>>>>>> c\n", ours.Encode(), theirs.Encode()))
	f.Add([]byte("{\n<<<<<<<\n=======\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		base, ours, theirs, err := ParseConflict("lock", data)
		if err != nil {
			return
		}
		if merged, err := Merge(base, ours, theirs, taking(Theirs)); err == nil && len(merged.Unsealed) == 0 {
			if _, err := Parse("merged", merged.Lock.Encode()); err != nil {
				t.Fatal(err)
			}
		}
	})
}
