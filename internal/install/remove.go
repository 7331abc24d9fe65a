package install

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/oas/oas/internal/fault"
	"github.com/oas/oas/internal/yamledit"
	"github.com/oas/oas/lockfile"
	"github.com/oas/oas/resolve"
)

// Remove takes packages out of the nearest scope above dir that has the first of
// them. Where packages are declared, what only they needed goes too.
func (in *Installer) Remove(ctx context.Context, dir string, ids []string) (*Outcome, error) {
	snapshot, err := in.Loader.Load(dir)
	if err != nil {
		return nil, err
	}
	scope := holder(snapshot, ids[0])
	for _, id := range ids {
		if other := holder(snapshot, id); other == nil {
			return nil, NotLocked(snapshot, id)
		} else if other != scope {
			return nil, fault.New(fault.BadArgs, "%s and %s are in different scopes", ids[0], id).WithFix("remove them one at a time")
		}
	}
	return in.transact(ctx, scope.Dir, func(s *site) (*plan, error) { return s.planRemove(ids, snapshot) })
}

func (s *site) planRemove(ids []string, seenFrom *resolve.Snapshot) (*plan, error) {
	p := s.unchanged()
	p.rootIDs = ids
	stays := s.remaining(ids)
	for _, id := range ids {
		// A declared package that others need is only undeclared.
		if stays[id] && s.scope.Config.Declaration(id) == nil {
			dependents := slices.DeleteFunc(p.lock.Dependents(id), func(dependent string) bool { return !stays[dependent] })
			return nil, fault.New(RemoveBlocked, "%s is needed by %s", id, strings.Join(dependents, ", ")).
				At(s.scope.LockFile(), p.lock.PackageLine(id)).WithFix("oas remove %s %s", strings.Join(dependents, " "), id)
		}
	}
	maps.DeleteFunc(p.lock.Packages, func(id string, _ lockfile.Package) bool { return !stays[id] })
	maps.DeleteFunc(p.lock.Capabilities, func(_ string, row lockfile.Capability) bool { return !stays[row.Package] })
	if err := p.checkDropped(seenFrom); err != nil || !s.declared {
		return p, err
	}
	return p, p.editConfig(func(editor *yamledit.Editor) error {
		for _, id := range ids {
			if err := editor.Delete([]string{"packages", id}); err != nil {
				return err
			}
		}
		return nil
	})
}

// remaining is the locked packages that are still wanted without these.
func (s *site) remaining(without []string) map[string]bool {
	roots := slices.Collect(maps.Keys(s.scope.Rows().Packages))
	if s.declared {
		roots = s.declaredIDs()
	}
	return s.scope.Rows().Closure(slices.DeleteFunc(roots, func(id string) bool { return slices.Contains(without, id) })...)
}
