package main

import "github.com/oas/oas/fetch"

// fetcher is the one fetch client of this run. Call it once the flags are parsed.
func (a *app) fetcher() *fetch.Client {
	a.fetchOnce.Do(func() {
		a.fetchClient = fetch.New(fetch.Options{
			Offline: a.offline, MayPrompt: a.term.CanPrompt,
			BeforePrompt: a.term.EndProgress, Progress: a.term.Progress,
		})
		// What Close cannot remove, cache prune will.
		a.cleanups = append(a.cleanups, func() { _ = a.fetchClient.Close() })
	})
	return a.fetchClient
}
