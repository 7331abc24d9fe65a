// Package soul reads agent definitions and knows where they live.
package soul

import (
	"path/filepath"
	"strings"

	"github.com/oas/oas/internal/document"
	"github.com/oas/oas/internal/fault"
	"github.com/oas/oas/internal/limit"
	"github.com/oas/oas/internal/textfile"
)

// The files of a soul's directory.
const (
	DefinitionFile   = "soul.yaml"
	InstructionsFile = "AGENTS.md"
)

// The kinds of soul.
const (
	Persistent   = "persistent"
	Local        = "local"
	OfCapability = "capability"
)

// Invalid is the code of a soul.yaml that cannot be read.
const Invalid fault.Code = "invalid-soul"

// Soul is a durable agent definition.
type Soul struct {
	Name, Kind, Description, Type string
	Repo, Work, Runtime, Model    string
	// Dir holds soul.yaml, AGENTS.md and the soul's own skills.
	Dir string
	// Instructions stands in for the AGENTS.md of an agent that has none on disk.
	Instructions string
	// Capability is the id of the capability that defines the agent, if one does.
	Capability string
	// Definition is soul.yaml, with the keys that oas does not use.
	Definition *document.Node
}

// Read loads the soul in a directory. Its name and kind are given by where it lies.
func Read(dir, name, kind string) (*Soul, error) {
	file := filepath.Join(dir, DefinitionFile)
	data, err := textfile.Read(file, limit.DocumentBytes)
	if err != nil {
		return nil, err
	}
	root, err := ParseDefinition(file, data)
	if err != nil {
		return nil, err
	}
	d := &document.Decoder{File: file, Code: Invalid}
	read := &Soul{Name: name, Kind: kind, Dir: dir, Definition: root}
	for _, field := range root.Fields {
		if into, used := read.fields()[field.Key]; used {
			*into = d.Text(field)
		}
	}
	return read, d.Err()
}

func (s *Soul) fields() map[string]*string {
	return map[string]*string{
		"description": &s.Description, "type": &s.Type, "repo": &s.Repo, "work": &s.Work, "runtime": &s.Runtime, "model": &s.Model,
	}
}

// ParseDefinition reads a soul.yaml. OAS 0.20 wrote its values without quotes,
// so a flat file that is not sound YAML is read a line at a time.
func ParseDefinition(file string, data []byte) (*document.Node, error) {
	root, err := document.ParseYAML(file, data, Invalid)
	if err == nil && root.Empty() {
		return &document.Node{Kind: document.Map, Line: 1}, nil
	}
	description := root.Get("description")
	if err == nil && root.Kind == document.Map && !description.Is(document.List) && !description.Is(document.Map) {
		return root, nil
	}
	if flat := parseFlat(file, data); flat != nil && !fault.Is(err, fault.LimitExceeded) {
		return flat, nil
	}
	if err == nil {
		err = fault.New(Invalid, "a soul is defined by lines of key: value").At(file, root.Line).WithFix("start with name: <the soul's name>")
	}
	return nil, err
}

func parseFlat(file string, data []byte) *document.Node {
	text, _, err := textfile.Decode(file, data, Invalid)
	if err != nil {
		return nil
	}
	root := &document.Node{Kind: document.Map, Line: 1}
	for index, line := range strings.Split(string(text), "\n") {
		if content := strings.TrimSpace(line); content == "" || content[0] == '#' {
			continue
		}
		key, value, found := strings.Cut(line, ":")
		if !found || strings.ContainsAny(key, " \t") || root.Get(key) != nil {
			return nil
		}
		node := &document.Node{Kind: document.String, Text: strings.TrimSpace(value)}
		if alone, err := document.ParseYAML(file, []byte(line), Invalid); err == nil && alone.Get(key).Is(document.String) {
			node = alone.Get(key)
		}
		node.Line = index + 1
		root.Fields = append(root.Fields, document.Field{Key: key, Line: node.Line, Value: node})
	}
	return root
}
