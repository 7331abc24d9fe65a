package install

import "sync"

// memo computes each key's value once, however many goroutines ask.
type memo[K comparable, V any] struct{ results sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	stored, _ := m.results.LoadOrStore(key, sync.OnceValues(compute))
	once, _ := stored.(func() (V, error))
	return once()
}
