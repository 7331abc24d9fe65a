package lockfile_test

import (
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
