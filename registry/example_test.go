package registry_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/oas/oas/fetch"
	"github.com/oas/oas/registry"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Make a registry on this disk, publish a directory to it, and read the release back.
func Example() {
	ctx := context.Background()
	scratch, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(scratch)
	dir := filepath.Join(scratch, "review")
	check(os.CopyFS(dir, os.DirFS("testdata/review")))

	remote := registry.Remote{URL: filepath.Join(scratch, "registry.git")}
	check(registry.Init(ctx, remote, registry.InitOptions{Settings: registry.Settings{Name: "acme"}}))
	packed, err := registry.Pack(ctx, dir)
	check(err)
	_, err = registry.Publish(ctx, remote, packed.Files, registry.PublishOptions{})
	check(err)

	client := fetch.New(fetch.Options{CacheDir: filepath.Join(scratch, "cache")})
	defer client.Close()
	index, err := registry.Open(ctx, client, remote.URL)
	check(err)
	releases, err := index.Releases(ctx, "acme.review")
	check(err)
	files, err := index.Payload(ctx, "acme.review", releases[0])
	check(err)
	fmt.Println(registry.Tag("acme.review", releases[0].Version), files.Children("."))
	// Output: acme.review-v1.2.0 [oas-package.json review]
}
