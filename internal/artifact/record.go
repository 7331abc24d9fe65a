package artifact

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/oas/oas/internal/atomicfile"
	"github.com/oas/oas/internal/document"
	"github.com/oas/oas/internal/places"
	"github.com/oas/oas/internal/tree"
)

// A file changed twice within one tick of its file system's clock keeps its
// times, so a state is recorded only for files older than a tick.
const (
	fineTick   = 12 * time.Millisecond
	coarseTick = 2 * time.Second
)

// Record remembers each directory's state under the size, times and inode of
// its files, so that an unchanged one need not be hashed again. It serves
// reports and installs; whatever is about to run is hashed by Inspect.
type Record struct {
	mutex sync.Mutex
	// pages has one page per parent directory, which is one file in the cache.
	pages map[string]*page
}

type page struct {
	Entries map[string]recorded `json:"entries"`
	dirty   bool
}

type recorded struct {
	Fingerprint string `json:"fingerprint"`
	State       State  `json:"state"`
}

// NewRecord reads nothing until it is asked.
func NewRecord() *Record { return &Record{pages: map[string]*page{}} }

// Inspect is an Inspector, safe for concurrent use.
func (r *Record) Inspect(dir string) (State, error) {
	fingerprint, settled, err := fingerprintOf(dir)
	if err != nil {
		return State{}, err
	}
	parent, name := filepath.Split(dir)
	r.mutex.Lock()
	entries := r.page(parent)
	known := entries.Entries[name]
	r.mutex.Unlock()
	if known.Fingerprint == fingerprint {
		return known.State, nil
	}
	state, err := Inspect(dir)
	if err == nil && settled {
		r.mutex.Lock()
		entries.Entries[name], entries.dirty = recorded{fingerprint, state}, true
		r.mutex.Unlock()
	}
	return state, err
}

func pageFile(parent string) string {
	return filepath.Join(places.Cache(), "stats-v1", places.Key(parent)+".json")
}

func (r *Record) page(parent string) *page {
	if r.pages[parent] == nil {
		loaded := &page{}
		if data, err := os.ReadFile(pageFile(parent)); err != nil || json.Unmarshal(unsealPage(data), loaded) != nil || loaded.Entries == nil {
			loaded = &page{Entries: map[string]recorded{}}
		}
		r.pages[parent] = loaded
	}
	return r.pages[parent]
}

// Save writes what was learned. A record that cannot be saved only costs time.
func (r *Record) Save() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for parent, entries := range r.pages {
		if entries.dirty {
			_ = atomicfile.WriteUnsynced(pageFile(parent), sealPage(document.CompactJSON(entries)), 0o666)
			entries.dirty = false
		}
	}
}

// sealPage appends a checksum, since a damaged digest would read as drift.
func sealPage(data []byte) []byte { return append(data, tree.SealOf(data)...) }

func unsealPage(sealed []byte) []byte {
	end := len(sealed) - len(tree.SealOf(nil))
	if end < 0 || string(sealed[end:]) != tree.SealOf(sealed[:end]) {
		return nil
	}
	return sealed[:end]
}

func fingerprintOf(dir string) (fingerprint string, settled bool, err error) {
	var facts []byte
	now := time.Now()
	settled = true
	err = tree.Walk(dir, nil, func(name string, _ fs.DirEntry) error {
		var stat unix.Stat_t
		if err := unix.Lstat(dir+"/"+name, &stat); err != nil {
			return &fs.PathError{Op: "lstat", Path: filepath.Join(dir, name), Err: err}
		}
		facts = append(append(facts, name...), 0)
		for _, fact := range []uint64{uint64(stat.Size), uint64(stat.Mode), stat.Ino, uint64(stat.Mtim.Nano()), uint64(stat.Ctim.Nano())} {
			facts = binary.LittleEndian.AppendUint64(facts, fact)
		}
		age := now.Sub(time.Unix(stat.Ctim.Unix()))
		settled = settled && (age > coarseTick || age > fineTick && stat.Ctim.Nsec != 0)
		return nil
	})
	sum := sha256.Sum256(facts)
	return hex.EncodeToString(sum[:]), settled, err
}
