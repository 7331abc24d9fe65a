package graph

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/oas/oas/internal/term"
)

// missing stands for the kind of a name that leads nowhere.
const missing Kind = "missing"

type box struct {
	kind  Kind
	lines []string
}

type arrow struct {
	from, to int
	via      Via
}

// drawing numbers the nodes, so that no name has to be a valid identifier.
func (inv Inventory) drawing() (boxes []box, arrows []arrow) {
	numbers := map[string]int{}
	for _, item := range inv.Nodes {
		numbers[item.ID] = len(boxes)
		lines := []string{item.Name}
		if item.HighestEffect != "" {
			lines = append(lines, item.HighestEffect)
		}
		boxes = append(boxes, box{item.Kind, lines})
	}
	for _, link := range inv.Edges {
		to := string(link.To)
		if to == "" {
			to = string(missing) + ":" + link.Name
		}
		if _, drawn := numbers[to]; !drawn {
			numbers[to] = len(boxes)
			boxes = append(boxes, box{missing, []string{link.Name, string(missing)}})
		}
		// The parent's subskills edge already joins the two.
		if link.Via != Parent || link.To == "" {
			arrows = append(arrows, arrow{numbers[link.From], numbers[to], link.Via})
		}
	}
	return boxes, arrows
}

func (b box) label(escape func(string) string, separator string) string {
	lines := make([]string, len(b.lines))
	for i, line := range b.lines {
		lines[i] = escape(term.Escape(line))
	}
	return strings.Join(lines, separator)
}

// Mermaid draws the inventory as a flowchart.
func (inv Inventory) Mermaid() []byte {
	shapes := map[Kind]string{Agent: `(["%s"])`, Skill: `["%s"]`, Tool: `[["%s"]]`, missing: `{{"%s"}}`}
	boxes, arrows := inv.drawing()
	out := []byte("flowchart LR\n")
	for number, drawn := range boxes {
		out = fmt.Appendf(out, "  n%d"+shapes[drawn.kind]+"\n", number, drawn.label(escapeMermaid, "<br>"))
	}
	for _, drawn := range arrows {
		out = fmt.Appendf(out, "  n%d -->|%s| n%d\n", drawn.from, drawn.via, drawn.to)
	}
	return out
}

func escapeMermaid(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -./", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}

// DOT draws the inventory for Graphviz.
func (inv Inventory) DOT() []byte {
	shapes := map[Kind]string{Agent: "ellipse", Skill: "box", Tool: "component", missing: "box, style=dashed"}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	boxes, arrows := inv.drawing()
	out := []byte("digraph inventory {\n  rankdir=LR;\n")
	for number, drawn := range boxes {
		out = fmt.Appendf(out, "  n%d [label=\"%s\", shape=%s];\n", number, drawn.label(escape, `\n`), shapes[drawn.kind])
	}
	for _, drawn := range arrows {
		out = fmt.Appendf(out, "  n%d -> n%d [label=\"%s\"];\n", drawn.from, drawn.to, drawn.via)
	}
	return append(out, "}\n"...)
}
