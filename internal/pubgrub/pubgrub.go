// Package pubgrub chooses one version of each package so that every
// requirement holds, or explains why there is no such choice.
//
// It is the PubGrub algorithm: decide a version, derive what follows, and on a
// conflict learn its root cause so as never to meet it again. Every package
// has a finite list of releases, so sets of versions are bit sets.
package pubgrub

import (
	"slices"

	"github.com/oas/oas/internal/fault"
	"github.com/oas/oas/internal/source"
)

// Requirement asks for a package.
type Requirement struct {
	Package string
	// Range is empty for any version, a range that starts with one of
	// ^ ~ > < = *, or an exact version.
	Range string
}

// Release is one version of a package.
type Release struct {
	// Version need not be semver. If it is not, only an empty Range and the
	// identical text match it.
	Version string
	// Needs are the requirements that are known without asking Catalog.Needs.
	Needs []Requirement
	// Unusable, unless empty, says why the release may not be chosen, even if
	// it is locked: "yanked", "needs OAS >=0.21.0".
	Unusable string
}

// Catalog is what the solver knows of the world. An error stops the solve.
type Catalog interface {
	// Releases lists a package's releases in any order, and none if the package
	// is unknown. It is called at most once for a package.
	Releases(pkg string) ([]Release, error)
	// Needs gives the requirements that cost something to learn. They are added
	// to release.Needs, and may repeat them. It is called at most once for a
	// release, and only when that release is about to be chosen.
	Needs(pkg string, release Release) ([]Requirement, error)
}

// Solve maps each package that the roots lead to onto its chosen version.
func Solve(catalog Catalog, roots []Requirement, locked map[string]string) (map[string]string, error) {
	known := newUniverse(catalog, roots, locked)
	for _, root := range roots {
		if source.IsRange(root.Range) && known.constraint(root.Range) == nil {
			return nil, fault.New(fault.InvalidSource, "%q is not a version range for %s", root.Range, root.Package).
				WithFix("write a range such as ^1.2, ~1.2.3 or \">=1.2, <2\"")
		}
	}
	chosen, conflict, err := newSolver(known, false).solve()
	if err != nil {
		return nil, err
	}
	if conflict == nil {
		return versionsOf(chosen), nil
	}
	// A requirement for any version should not veto a pre-release that another
	// package asks for, but who asks is known only once there is a solution.
	if known.withheld {
		chosen, again, err := newSolver(known, true).solve()
		if err != nil {
			return nil, err
		}
		if again == nil && known.askedFor(chosen) {
			return versionsOf(chosen), nil
		}
	}
	return nil, explain(known, conflict)
}

// choice maps packages to indexes in their lists of releases.
type choice map[*listing]int

func versionsOf(chosen choice) map[string]string {
	versions := make(map[string]string, len(chosen))
	for pkg, index := range chosen {
		versions[pkg.name] = pkg.releases[index].Version
	}
	return versions
}

// askedFor reports whether each chosen pre-release is welcome to begin with,
// or is asked for by a chosen release.
func (u *universe) askedFor(chosen choice) bool {
	asking := map[string][]string{}
	for pkg, index := range chosen {
		for _, need := range pkg.releases[index].Needs {
			asking[need.Package] = append(asking[need.Package], need.Range)
		}
	}
	for pkg, index := range chosen {
		asks := func(selector string) bool { return u.matching(pkg, selector).has(index) }
		if !pkg.welcome.has(index) && !slices.ContainsFunc(asking[pkg.name], asks) {
			return false
		}
	}
	return true
}
