package hooks_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/oas/oas/hooks"
	"github.com/oas/oas/resolve"
	"github.com/oas/oas/trust"
)

func ExampleRun() {
	scope, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(scope)
	check(os.CopyFS(filepath.Join(scope, ".agents/capabilities/owned/hello"), fstest.MapFS{
		"oas.json": {Data: []byte(`{"capability": "acme.hello", "version": "1", "description": "Greets", "hooks": {"spawn": "hello.sh"}}`)},
		"hello.sh": {Data: []byte("#!/bin/sh\n" + `printf '{"brief": "Hello, %s."}' "$OAS_INSTANCE"`)},
	}))
	// Accept the scope, as a CI job would.
	defer os.Setenv("OAS_TRUST_SCOPES", os.Getenv("OAS_TRUST_SCOPES"))
	check(os.Setenv("OAS_TRUST_SCOPES", scope))

	snapshot, err := resolve.Load(scope)
	check(err)
	capabilities, err := snapshot.Acquired()
	check(err)
	cleared, err := trust.NewGate().Clear(capabilities["acme.hello"])
	check(err)
	result, err := hooks.Run(context.Background(), cleared, hooks.Event{Name: hooks.Spawn, Instance: "dev-1", Home: scope}, os.Stderr)
	check(err)
	fmt.Println(result.Brief)
	// Output: Hello, dev-1.
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
