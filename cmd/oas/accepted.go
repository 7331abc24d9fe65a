package main

import (
	"path/filepath"

	"github.com/oas/oas/internal/places"
)

// scopeAccepted reports whether this machine has accepted a scope.
func (a *app) scopeAccepted(scope string) bool {
	return scope == places.Home() && !places.Exists(filepath.Join(scope, ".git"))
}
