package main

import (
	"context"

	"github.com/oas/oas/fetch"
	"github.com/oas/oas/internal/fault"
	"github.com/oas/oas/internal/graph"
	"github.com/oas/oas/internal/manifest"
	"github.com/oas/oas/internal/source"
	"github.com/oas/oas/internal/tree"
)

// dependencyFetcher reads a dependency so that edges into it can be checked. It installs nothing.
func (a *app) dependencyFetcher(ctx context.Context) graph.Fetch {
	return func(dependency manifest.Dependency) (*tree.Tree, error) {
		spec := dependency.Spec
		if spec.Kind == source.Named {
			chosen, err := a.chooseRegistry(ctx, "", spec.Location)
			if err != nil {
				return nil, err
			}
			return a.releasedFiles(ctx, chosen, spec)
		}
		if spec.Kind != source.Git || source.IsRange(spec.Selector) {
			return nil, fault.New(fault.FetchFailed, "it names no single git ref")
		}
		commit, err := a.fetcher().Resolve(ctx, spec.Location, spec.Selector)
		if err != nil {
			return nil, err
		}
		return a.fetcher().Tree(ctx, fetch.Request{URL: spec.Location, Commit: commit, Ref: spec.Selector, Dir: spec.PackageDir()})
	}
}
