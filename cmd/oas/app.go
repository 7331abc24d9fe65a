package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/oas/oas/fetch"
	"github.com/oas/oas/internal/fault"
	"github.com/oas/oas/internal/places"
	"github.com/oas/oas/internal/shell"
	"github.com/oas/oas/internal/term"
	"github.com/oas/oas/resolve"
	"github.com/oas/oas/trust"
)

// app is what every command shares: the terminal and the common flags.
type app struct {
	term *term.Terminal
	args []string

	json    bool
	dir     string
	offline bool
	// mirrorVersion is the --version of pack and publish.
	mirrorVersion string

	fetchOnce   sync.Once
	fetchClient *fetch.Client

	gateOnce  sync.Once
	trustGate *trust.Gate

	scopes   *resolve.Loader
	cleanups []func()
	// transacted has as keys the scopes that this run may have changed.
	transacted sync.Map
}

func (a *app) close() {
	for _, cleanup := range a.cleanups {
		cleanup()
	}
}

func (a *app) addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print the result as JSON, and never prompt")
}

func (a *app) addDirFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.dir, "dir", "", "act on this `directory` instead of the working directory")
	_ = cmd.MarkFlagDirname("dir") // Fails only for a flag that does not exist.
}

func (a *app) addOfflineFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.offline, "offline", false, "use only the cache and sources on this disk")
}

// addScopeFlags adds the two flags that nearly every command takes.
func (a *app) addScopeFlags(cmd *cobra.Command) {
	a.addDirFlag(cmd)
	a.addJSONFlag(cmd)
}

// target is the directory a command acts on: absolute, with links resolved.
func (a *app) target() (string, error) {
	dir := places.Real(a.dir)
	if !places.IsDir(dir) {
		return "", fault.New(fault.NoScope, "%s is not a directory", dir).WithFix("check the path, or create it: mkdir -p %s", shell.Quote(dir))
	}
	return dir, nil
}

// shortPath abbreviates a path for people: from the working directory if it is
// close by, else from the home directory. JSON keeps absolute paths.
func shortPath(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(places.Real(here), path); err == nil && strings.Count(relative+"/", "../") <= 2 && len(relative) < len(path) {
			return relative
		}
	}
	if home := places.Home(); len(home) > 1 && places.Within(home, path) {
		return "~" + path[len(home):]
	}
	return path
}
