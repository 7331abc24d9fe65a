package source

import "github.com/Masterminds/semver/v3"

// ParseRange reads a selector for which IsRange holds.
func ParseRange(selector string) (*semver.Constraints, error) { return semver.NewConstraint(selector) }
