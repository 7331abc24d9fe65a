package trust_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/oas/oas/resolve"
	"github.com/oas/oas/trust"
)

// A capability runs once this machine has approved it, and until it changes.
func ExampleGate() {
	scope, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(scope)
	// Keep the example's approval out of the real ones.
	defer os.Setenv("XDG_STATE_HOME", os.Getenv("XDG_STATE_HOME"))
	check(os.Setenv("XDG_STATE_HOME", filepath.Join(scope, "state")))
	check(os.CopyFS(filepath.Join(scope, ".agents/capabilities/owned/hello"), fstest.MapFS{
		"oas.json": {Data: []byte(`{"capability": "acme.hello", "version": "1", "description": "Greets", "hooks": {"spawn": "hello.js"}}`)},
		"hello.js": {Data: []byte(`console.log("hello")`)},
	}))

	snapshot, err := resolve.Load(scope)
	check(err)
	capabilities, err := snapshot.Acquired()
	check(err)
	hello, gate := capabilities["acme.hello"], trust.NewGate()
	_, err = gate.Clear(hello)
	fmt.Println(err)

	reviewed, err := trust.Hash(hello)
	check(err)
	check(gate.Approve(context.Background(), reviewed))
	cleared, err := gate.Clear(hello)
	check(err)
	fmt.Println("may run", filepath.Base(cleared.Hook("spawn").Path()))

	check(os.WriteFile(filepath.Join(hello.Dir, "hello.js"), []byte(`console.log("Hello")`), 0o666))
	_, err = gate.Clear(hello)
	fmt.Println(err)
	// Output:
	// acme.hello is not trusted on this machine
	// may run hello.js
	// acme.hello has changed since it was trusted
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
