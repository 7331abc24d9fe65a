package resolve_test

import (
	"fmt"
	"log"
	"path/filepath"

	"github.com/oas/oas/resolve"
)

// The workspace turns a capability on for a type of agent, and the repository
// changes a setting for one soul.
func Example() {
	snapshot, err := resolve.Load("testdata/workspace/repo")
	if err != nil {
		log.Fatal(err)
	}
	composition, err := snapshot.Compose(&resolve.Soul{Name: "auditor", Type: "reviewers"})
	if err != nil {
		log.Fatal(err)
	}
	for _, setting := range composition.Active("acme.review").Settings {
		fmt.Printf("%s = %s, for %s in %s at line %d\n", setting.Key, setting.Value, setting.Target, filepath.Base(setting.Scope), setting.Line)
		for _, beaten := range setting.Overrode {
			fmt.Printf("  overrode %s from %s\n", beaten.Value, filepath.Base(beaten.Scope))
		}
	}
	// Output:
	// depth = "deep", for soul:auditor in repo at line 5
	//   overrode "normal" from workspace
}
