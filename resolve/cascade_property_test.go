package resolve

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// The model is a second, naive reading of the rules: it applies every line in
// order of strength, and lets each overwrite the last.

type modelBinding struct {
	Enabled  bool           `json:"enabled"`
	Settings map[string]int `json:"settings"`
}

type modelEntry struct {
	Capability string                   `json:"capability,omitempty"`
	Replaces   string                   `json:"replaces,omitempty"`
	Settings   map[string]int           `json:"settings"`
	Global     *modelBinding            `json:"global,omitempty"`
	Types      map[string]*modelBinding `json:"agent-types,omitempty"`
	Souls      map[string]*modelBinding `json:"souls,omitempty"`
}

type modelScope struct {
	none     bool
	tasks    *modelEntry
	additive map[string]*modelEntry
}

func (s modelScope) text() string {
	layers := map[string]any{}
	if s.none {
		layers["tasks"] = "none"
	} else if s.tasks != nil {
		layers["tasks"] = s.tasks
	}
	data, _ := json.Marshal(map[string]any{"layers": layers, "additive": s.additive})
	return string(data)
}

func randomSome[T any](random *rand.Rand, draw func() T, names ...string) map[string]T {
	some := map[string]T{}
	for _, name := range names {
		if random.IntN(5) < 2 {
			some[name] = draw()
		}
	}
	return some
}

func randomScope(random *rand.Rand) modelScope {
	settings := func() map[string]int { return randomSome(random, func() int { return random.IntN(1000) }, "x", "y") }
	binding := func() *modelBinding { return &modelBinding{random.IntN(3) > 0, settings()} }
	entry := func() *modelEntry {
		return &modelEntry{
			Settings: settings(), Global: randomSome(random, binding, "")[""],
			Types: randomSome(random, binding, "dev", "rev"), Souls: randomSome(random, binding, "api", "ops"),
		}
	}
	scope := modelScope{none: random.IntN(6) == 0, additive: randomSome(random, entry, "a.one", "a.two")}
	if providers, pick := []string{"t.one", "t.two"}, random.IntN(3); pick < 2 && !scope.none {
		scope.tasks = entry()
		if scope.tasks.Capability = providers[pick]; random.IntN(3) == 0 {
			scope.tasks.Replaces = providers[1-pick]
		}
	}
	return scope
}

// survivors lists a capability's entries that no nearer line drops, outermost first.
func survivors(scopes []modelScope, id string) []*modelEntry {
	var entries []*modelEntry
	for _, scope := range scopes {
		if id[0] == 't' && (scope.none || scope.tasks != nil && scope.tasks.Replaces == id) {
			entries = nil
		}
		if scope.tasks != nil && scope.tasks.Capability == id {
			entries = append(entries, scope.tasks)
		} else if scope.additive[id] != nil {
			entries = append(entries, scope.additive[id])
		}
	}
	return entries
}

func (e *modelEntry) matching(soul Soul) [3]*modelBinding {
	if e.Capability != "" && e.Global == nil && len(e.Types)+len(e.Souls) == 0 {
		return [3]*modelBinding{{Enabled: true}}
	}
	return [3]*modelBinding{e.Global, e.Types[soul.Type], e.Souls[soul.Name]}
}

func modelOf(scopes []modelScope, soul Soul) map[string]string {
	active := map[string]string{}
	for _, id := range []string{"a.one", "a.two", "t.one", "t.two"} {
		enabled, settings := false, map[string]int{}
		for specificity := range 3 {
			for _, entry := range survivors(scopes, id) {
				bindings := entry.matching(soul)
				if specificity == 0 && bindings != [3]*modelBinding{} {
					maps.Copy(settings, entry.Settings)
				}
				if binding := bindings[specificity]; binding != nil {
					enabled = binding.Enabled
					maps.Copy(settings, binding.Settings)
				}
			}
		}
		if data, _ := json.Marshal(settings); enabled {
			active[id] = string(data)
		}
	}
	return active
}

func TestCascadeAgreesWithTheModel(t *testing.T) {
	reasons := map[string]int{}
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var scopes []modelScope
		var texts []string
		for range 1 + random.IntN(4) {
			scopes = append(scopes, randomScope(random))
			texts = append(texts, scopes[len(scopes)-1].text())
		}
		chain := chainOf(t, texts...)
		for _, soul := range []Soul{{}, *testSoul, {Name: "ops"}} {
			decided := runCascade(chain, &soul)
			enabled, excluded := decided.split()
			got := map[string]string{}
			for _, active := range enabled {
				data, _ := json.Marshal((&Active{Settings: active.settings()}).SettingValues())
				got[active.id] = string(data)
			}
			if want := modelOf(scopes, soul); !maps.Equal(got, want) {
				t.Fatalf("seed %d, soul %q: got %v, want %v, from %q", seed, soul.Name, got, want, texts)
			}
			for _, exclusion := range excluded {
				if reasons[exclusion.Reason]++; exclusion.Line == 0 || got[exclusion.Capability] != "" {
					t.Fatalf("seed %d: %+v has no place, or is active", seed, exclusion)
				}
			}
		}
	}
	if seen := fmt.Sprint(slices.Sorted(maps.Keys(reasons))); seen != "[disabled layer-none not-targeted replaced]" {
		t.Errorf("the generator gave only %s", seen)
	}
}
