package instance

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"github.com/oas/oas/internal/agentdef"
	"github.com/oas/oas/internal/places"
	"github.com/oas/oas/internal/soul"
	"github.com/oas/oas/resolve"
)

// Agent finds whom a spawn of that name would start, and writes nothing. dir is
// the site's own, or the repository of a soul that lives elsewhere in the team.
func (s *Site) Agent(name string) (agent *soul.Soul, dir string, err error) {
	found, err := s.lookup(name, "")
	if found == nil {
		return nil, "", err
	}
	if dir = s.dir; found.root != s.root && found.provider == nil && found.draft == nil {
		dir = places.Real(places.From(found.root.Scope(), found.Repo))
		if !places.IsDir(dir) {
			dir = found.root.Scope()
		}
	}
	// An error that comes with an agent is about its capability, and composing repeats it.
	return &found.Soul, dir, nil
}

// CapabilityAgents lists the agents of the capabilities that the configs name.
// With an error, it still returns those that could be read.
func CapabilityAgents(snapshot *resolve.Snapshot) ([]*soul.Soul, error) {
	var agents []*soul.Soul
	var problems []error
	acquired, _ := snapshot.Acquired() // Composing reports what is wrong with these.
	for _, scope := range snapshot.Chain() {
		for _, entry := range scope.Config.Entries {
			provider := acquired[entry.ID]
			if provider == nil {
				continue
			}
			delete(acquired, entry.ID)
			for _, at := range agentdef.Paths(provider.Files, provider.Agents) {
				definition, err := agentdef.ReadIn(provider.Files, provider.Dir, at)
				if problems = append(problems, err); err == nil {
					name := cmp.Or(definition.Name, strings.TrimSuffix(path.Base(at), ".md"))
					agents = append(agents, &providedBy(provider, definition, name).Soul)
				}
			}
		}
	}
	return agents, errors.Join(problems...)
}
