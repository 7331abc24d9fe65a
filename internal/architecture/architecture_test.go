// Package architecture holds docs/architecture.md to the code. It has only tests.
package architecture

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	root   = "../.."
	module = "github.com/oas/oas/"
)

// The layers are headings of the page.
const (
	commands    = "Commands"
	operations  = "Operations"
	public      = "Public packages"
	foundations = "Foundations"
	support     = "Test support"
)

var mayImport = map[string][]string{
	commands:    {operations, public, foundations},
	operations:  {operations, public, foundations},
	public:      {public, foundations},
	foundations: {foundations},
	support:     {support, operations, public, foundations},
}

// row is where the page lists a package.
type row struct {
	layer string
	line  int
}

func listedPackages(t *testing.T) map[string]row {
	page, err := os.ReadFile(root + "/docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rows, layer, firstCell := map[string]row{}, "", regexp.MustCompile("^\\| `([a-z0-9/]+)` \\|")
	for i, line := range strings.Split(string(page), "\n") {
		if strings.HasPrefix(line, "#") {
			layer = strings.TrimLeft(line, "# ")
		} else if match := firstCell.FindStringSubmatch(line); match != nil && mayImport[layer] != nil {
			rows[match[1]] = row{layer, i + 1}
		}
	}
	return rows
}

// parsePackages gives each package's files, without tests, by its path in the module.
func parsePackages(t *testing.T) map[string][]*ast.File {
	packages, positions := map[string][]*ast.File{}, token.NewFileSet()
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(positions, filepath.Join(root, name), nil, parser.SkipObjectResolution)
		packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

// ownImports lists the packages of this module that the files import.
func ownImports(files ...*ast.File) []string {
	var imports []string
	for _, file := range files {
		for _, imported := range file.Imports {
			if name, ours := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), module); ours {
				imports = append(imports, name)
			}
		}
	}
	slices.Sort(imports)
	return slices.Compact(imports)
}

func TestPageMatchesImports(t *testing.T) {
	rows, packages := listedPackages(t), parsePackages(t)
	for name, listed := range rows {
		if packages[name] == nil {
			t.Errorf("docs/architecture.md:%d: there is no package %s", listed.line, name)
		}
	}
	for name, files := range packages {
		from, listed := rows[name]
		if !listed {
			t.Errorf("docs/architecture.md does not list %s", name)
			continue
		}
		if importable := !strings.Contains(name, "/"); importable != (from.layer == public) {
			t.Errorf("%s is under %q, but the public packages are exactly those at the top", name, from.layer)
		}
		for _, imported := range ownImports(files...) {
			switch to, listed := rows[imported]; {
			case listed && !slices.Contains(mayImport[from.layer], to.layer):
				t.Errorf("%s (%s) may not import %s (%s)", name, from.layer, imported, to.layer)
			case from.layer == public && to.layer == public && to.line < from.line:
				t.Errorf("%s may not import %s, which is listed above it", name, imported)
			}
		}
	}
}

// A program outside the module cannot name an internal type, except by an alias.
func TestPublicTypesCanBeNamed(t *testing.T) {
	aliased, usedBy := map[string]bool{}, map[string]string{}
	for name, files := range parsePackages(t) {
		if strings.Contains(name, "/") {
			continue
		}
		for _, file := range files {
			imports := ownImports(file)
			ast.FileExports(file)
			ast.Inspect(file, func(node ast.Node) bool {
				switch node := node.(type) {
				case *ast.BlockStmt, *ast.ValueSpec:
					return false
				case *ast.FuncDecl:
					return node.Recv == nil || isExportedType(node.Recv.List[0].Type)
				case *ast.TypeSpec:
					aliased[internalType(node.Type, imports)] = node.Assign.IsValid()
				case *ast.SelectorExpr:
					if used := internalType(node, imports); used != "" {
						usedBy[used] = name
					}
				}
				return true
			})
		}
	}
	if len(usedBy) == 0 {
		t.Fatal("found no internal type, not even in the aliases")
	}
	for used, name := range usedBy {
		if !aliased[used] {
			t.Errorf("%s exposes %s, which no public package has an alias for", name, used)
		}
	}
}

func isExportedType(receiver ast.Expr) bool {
	if pointer, ok := receiver.(*ast.StarExpr); ok {
		receiver = pointer.X
	}
	name, ok := receiver.(*ast.Ident)
	return ok && name.IsExported()
}

// internalType reads "tree.Tree" for a type of an internal package, else "".
func internalType(expression ast.Expr, imports []string) string {
	if selector, ok := expression.(*ast.SelectorExpr); ok {
		if qualifier, ok := selector.X.(*ast.Ident); ok && slices.Contains(imports, "internal/"+qualifier.Name) {
			return qualifier.Name + "." + selector.Sel.Name
		}
	}
	return ""
}
