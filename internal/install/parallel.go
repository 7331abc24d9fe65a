package install

import (
	"cmp"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Packages mostly wait on the network, so many more than there are cores are in
// flight at once. The two figures also bound memory.
const (
	parallelPackages = 32
	parallelScopes   = 4
)

// inParallel runs a step per package.
func inParallel(count int, step func(i int) error) error {
	return inParallelBy(parallelPackages, count, step)
}

// inParallelBy runs every step and returns the error of the lowest index, so
// that a failure reads the same on every run.
func inParallelBy(width, count int, step func(i int) error) error {
	failures := make([]error, count)
	var group errgroup.Group
	group.SetLimit(width)
	for i := range count {
		group.Go(func() error {
			failures[i] = step(i)
			return nil
		})
	}
	_ = group.Wait()
	return cmp.Or(failures...)
}

// memo computes each key's value once, however many goroutines ask.
type memo[K comparable, V any] struct{ results sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	stored, _ := m.results.LoadOrStore(key, sync.OnceValues(compute))
	once, _ := stored.(func() (V, error))
	return once()
}
