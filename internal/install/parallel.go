package install

import (
	"sync"

	"github.com/oas/oas/internal/parallel"
)

// Packages mostly wait on the network, so many more than there are cores are in
// flight at once. The two figures also bound memory.
const (
	parallelPackages = 32
	parallelScopes   = 4
)

// inParallel runs a step per package.
func inParallel(count int, step func(i int) error) error {
	return parallel.Each(parallelPackages, count, step)
}

// memo computes each key's value once, however many goroutines ask.
type memo[K comparable, V any] struct{ results sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	stored, _ := m.results.LoadOrStore(key, sync.OnceValues(compute))
	once, _ := stored.(func() (V, error))
	return once()
}
