package install

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/oas/oas/internal/fault"
	"github.com/oas/oas/internal/source"
)

// Install acquires a source and its dependencies into the scope in dir. It acts
// as Add where the scope declares its packages, or the source needs that.
// A relative path in spec starts at dir.
func (in *Installer) Install(ctx context.Context, dir string, spec source.Spec) (*Outcome, error) {
	return in.transact(ctx, dir, func(s *site) (*plan, error) { return s.planInstall(ctx, spec) })
}

func (s *site) planInstall(ctx context.Context, spec source.Spec) (*plan, error) {
	fromRegistry := spec.Kind == source.Named && s.registries.Serving(spec.Location) != nil
	if !s.declared && !fromRegistry && !source.IsRange(spec.Selector) {
		p, err := s.planUndeclared(ctx, []want{{spec: spec, root: true, fresh: true}})
		if !errors.Is(err, errNeedsDeclaring) {
			return p, err
		}
	}
	return s.planAdd(ctx, AddRequest{Sources: []Addition{{Spec: spec}}})
}

// planUndeclared adds to a lock of version 2, in which only an update moves a row.
func (s *site) planUndeclared(ctx context.Context, wants []want) (*plan, error) {
	p, err := s.resolve(ctx, request{wants: wants})
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(p.fetched)) {
		if _, locked := s.scope.Rows().Packages[id]; !locked {
			continue
		}
		if err := p.checkUnmoved(id); err != nil {
			return nil, err
		}
		if err := p.keepPackage(id); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// checkUnmoved refuses a package that was fetched anew and is not what the lock has.
func (p *plan) checkUnmoved(id string) error {
	row, fetched := p.scope.Rows().Packages[id], p.fetched[id]
	locked, _ := p.lockedOrigin(id, row)
	line := p.scope.Rows().PackageLine(id)
	if !locked.samePlace(fetched.origin) {
		return fault.New(DuplicatePackage, "%s is already locked from %s, and cannot also come from %s", id, locked, fetched.origin).
			At(p.scope.LockFile(), line).WithFix("oas remove %s first, or change its source with oas add", id)
	}
	if row.Integrity == fetched.Row.Integrity {
		return nil
	}
	target := id
	if selector := fetched.origin.selector; selector != "" && selector != locked.selector {
		target += "@" + selector
	}
	return fault.New(fault.IntegrityDrift, "%s is locked at %s, and %s has other content", id, row.Version, fetched.origin).
		At(p.scope.LockFile(), line).WithFix("oas update %s", target)
}
