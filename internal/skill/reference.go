package skill

import (
	"strings"
	"unicode"

	"github.com/oas/oas/internal/document"
)

// Reference is the name of a tool, skill or job, where it was written.
type Reference struct {
	Name string
	Line int
}

// References reads a list of names. Text counts as a list separated by commas
// or spaces, since the Agent Skills format allows only text under metadata.
func References(d *document.Decoder, field document.Field) []Reference {
	var references []Reference
	if field.Value.Is(document.String) {
		for name := range strings.FieldsFuncSeq(field.Value.Text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			references = append(references, Reference{name, field.Line})
		}
		return references
	}
	for _, item := range d.Items(field) {
		if item.Value.Get("name") != nil {
			item = item.Value.Field("name")
		}
		if name := strings.TrimSpace(d.RequiredText(item)); name != "" {
			references = append(references, Reference{name, item.Line})
		}
	}
	return references
}
