package install

import (
	"context"

	"github.com/oas/oas/resolve"
)

// assuming is the site as if its scope were another. A plan made there must be
// moved back with plan.from before it is committed.
func (s *site) assuming(scope *resolve.Scope) (*site, error) {
	return s.site(s.snapshot.With(scope))
}

func (s *site) assumingConfig(data []byte) (*site, error) {
	scope, err := s.scope.WithConfig(data)
	if err != nil {
		return nil, err
	}
	return s.assuming(scope)
}

// from makes the plan start at what is really on disk. What it assumed of the
// config becomes part of the change.
func (p *plan) from(actual *site) *plan {
	if p.config == nil {
		p.config = p.scope.ConfigBytes
	}
	moved := *p.site
	moved.scope, moved.snapshot, moved.offers = actual.scope, actual.snapshot, nil
	p.site = &moved
	return p
}

// preview is the snapshot as the commit will leave it, with every locked package in place.
func (p *plan) preview(ctx context.Context) (*resolve.Snapshot, error) {
	for id := range p.lock.Packages {
		p.ensure[id] = true
	}
	scope := p.scope
	if p.lock.Version != 1 {
		artifacts, err := p.artifactsAfter(ctx)
		if err != nil {
			return nil, err
		}
		scope = scope.WithLock(p.lock, artifacts)
	}
	scope, err := scope.WithConfig(p.config)
	return p.snapshot.With(scope), err
}
