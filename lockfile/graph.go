package lockfile

import (
	"maps"
	"slices"
	"strings"
)

func (d *decoder) checkGraph(lock *Lock) {
	for _, id := range slices.Sorted(maps.Keys(lock.Packages)) {
		for _, dependency := range lock.Packages[id].Dependencies {
			if _, locked := lock.Packages[dependency]; !locked {
				d.Failf(lock.PackageLine(id), "%s depends on %s, which is not in this lock", id, dependency)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(lock.Capabilities)) {
		provider := lock.Capabilities[id].Package
		if _, locked := lock.Packages[provider]; !locked {
			d.Failf(lock.CapabilityLine(id), "%s comes from %s, which is not in this lock", id, provider)
		}
	}
	if cycle := lock.Cycle(); cycle != nil {
		d.Failf(lock.PackageLine(cycle[0]), "the dependencies form a cycle: %s", strings.Join(cycle, " -> "))
	}
}

// Cycle returns a chain of dependencies that ends where it starts, or nil.
func (l *Lock) Cycle() []string {
	var chain []string
	// A visited package maps to true until all below it has been seen.
	onChain := map[string]bool{}
	var visit func(id string) []string
	visit = func(id string) []string {
		if open, visited := onChain[id]; open {
			return append(chain[slices.Index(chain, id):], id)
		} else if visited {
			return nil
		}
		chain, onChain[id] = append(chain, id), true
		for _, dependency := range l.Packages[id].Dependencies {
			if cycle := visit(dependency); cycle != nil {
				return cycle
			}
		}
		chain, onChain[id] = chain[:len(chain)-1], false
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(l.Packages)) {
		if cycle := visit(id); cycle != nil {
			return cycle
		}
	}
	return nil
}

// Closure is the set of these packages and all that they need.
func (l *Lock) Closure(ids ...string) map[string]bool {
	reached := map[string]bool{}
	for pending := slices.Clone(ids); len(pending) > 0; pending = pending[1:] {
		if row, locked := l.Packages[pending[0]]; locked && !reached[pending[0]] {
			reached[pending[0]] = true
			pending = append(pending, row.Dependencies...)
		}
	}
	return reached
}
