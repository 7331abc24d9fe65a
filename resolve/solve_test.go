package resolve_test

import (
	"fmt"

	"github.com/oas/oas/resolve"
)

type releaseTable map[string][]resolve.Release

func (t releaseTable) Releases(pkg string) ([]resolve.Release, error) { return t[pkg], nil }

func (releaseTable) Needs(string, resolve.Release) ([]resolve.Requirement, error) { return nil, nil }

func ExampleSolve() {
	catalog := releaseTable{
		"acme.base": {{Version: "1.4.0"}, {Version: "2.0.0"}},
		"acme.review": {
			{Version: "1.0.0", Needs: []resolve.Requirement{{Package: "acme.base", Range: "^1"}}},
			{Version: "2.0.0", Needs: []resolve.Requirement{{Package: "acme.base", Range: "^2"}}},
		},
	}
	roots := []resolve.Requirement{{Package: "acme.review"}, {Package: "acme.base", Range: "^1"}}
	chosen, _ := resolve.Solve(catalog, roots, nil)
	fmt.Println(chosen)

	roots[0].Range = "^2"
	_, err := resolve.Solve(catalog, roots, nil)
	fmt.Println(err)
	// Output:
	// map[acme.base:1.4.0 acme.review:1.0.0]
	// these requirements disagree about acme.base:
	//   this scope needs acme.base ^1
	//   this scope needs acme.review ^2
	//     acme.review 2.0.0 needs acme.base ^2
}
