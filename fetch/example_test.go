package fetch_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/oas/oas/fetch"
)

func Example() {
	dir := exampleRepository()
	defer os.RemoveAll(dir)

	client := fetch.New(fetch.Options{CacheDir: filepath.Join(dir, "cache")})
	defer client.Close()

	ctx := context.Background()
	commit, err := client.Resolve(ctx, dir, "v1.0.0")
	if err != nil {
		fmt.Println(err)
		return
	}
	files, err := client.Tree(ctx, fetch.Request{URL: dir, Commit: commit, Dir: "skills"})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, entry := range files.Entries() {
		fmt.Println(entry.Path, entry.Size())
	}
	// Output: review/SKILL.md 9
}

func exampleRepository() string {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	script := exec.Command("sh", "-ec", `
		git init -q && mkdir -p skills/review && echo '# Review' > skills/review/SKILL.md && git add .
		git -c user.name=example -c user.email=example@example.invalid commit -qm first && git tag v1.0.0`)
	script.Dir, script.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := script.CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
	return dir
}
