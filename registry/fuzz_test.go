package registry

import (
	"reflect"
	"testing"
)

func FuzzSettings(f *testing.F) {
	f.Add("format = 1\nname = \"acme\"\n\n[owners]\nacme = []\n")
	f.Fuzz(func(t *testing.T, text string) {
		read, err := parseSettings([]byte(text))
		if err != nil {
			return
		}
		if again, err := parseSettings(read.encode()); err != nil || !reflect.DeepEqual(again.encode(), read.encode()) {
			t.Fatalf("%q was written as %q: %v", text, read.encode(), err)
		}
	})
}
