package lockfile_test

import (
	"errors"
	"fmt"

	"github.com/oas/oas/lockfile"
)

func ExampleParse() {
	lock, err := lockfile.Parse("oas-lock.json", []byte(`{"lockfileVersion": 2, "packages": {}}`))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s", lock.Encode())

	_, err = lockfile.Parse("oas-lock.json", []byte(`{"lockfileVersion": 2}`))
	fmt.Println(err)
	// Output:
	// {
	//   "lockfileVersion": 2,
	//   "packages": {},
	//   "capabilities": {}
	// }
	// oas-lock.json:1: packages is required
}

func ExampleMerge() {
	pinning := func(versions map[string]string) *lockfile.Lock {
		lock := lockfile.New(2)
		for id, version := range versions {
			lock.Packages[id] = lockfile.Package{Version: version}
		}
		return lock
	}
	base := pinning(map[string]string{"acme.base": "1.0.0", "acme.old": "1.0.0"})
	ours := pinning(map[string]string{"acme.base": "1.1.0", "acme.old": "1.0.0", "acme.review": "2.0.0"})
	theirs := pinning(map[string]string{"acme.base": "1.2.0"})

	merged, err := lockfile.Merge(base, ours, theirs, func(conflict lockfile.Conflict) (lockfile.Side, error) {
		fmt.Println(conflict.ID, conflict.Ours.Version, "or", conflict.Theirs.Version)
		return lockfile.Theirs, nil
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(merged.Lock.Roots(), merged.Lock.Packages["acme.base"].Version)
	// Output:
	// acme.base 1.1.0 or 1.2.0
	// [acme.base acme.review] 1.2.0
}

// Errors from every package of this module give their stable code in this way.
func ExampleParse_errorCode() {
	_, err := lockfile.Parse("oas-lock.json", []byte("{}"))
	var coded interface{ ErrorCode() string }
	if errors.As(err, &coded) {
		fmt.Println(coded.ErrorCode())
	}
	// Output: invalid-lock
}
