package gitremote

import (
	"github.com/oas/oas/internal/fault"
	"github.com/oas/oas/internal/source"
)

// Transports lists the ways to a repository, fastest first.
func (p *Pool) Transports(url string) ([]Transport, error) {
	if p.Offline && protocolOf(p.config().rewrite(url)) != "file" {
		return nil, fault.New(fault.Offline, "%s is needed, and the cache cannot answer for it", source.Redact(url)).
			WithFix("run the command once without --offline")
	}
	return []Transport{p.newCommand(url, filtered), p.newCommand(url, shallow), p.newCommand(url, complete)}, nil
}
