//go:build ignore

// Prints the public names of Go packages with their types, without the parameters' names.
// Usage: go run go.go IMPORT_PATH...
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
)

func unnamed(tuple *types.Tuple) *types.Tuple {
	var parts []*types.Var
	for i := 0; i < tuple.Len(); i++ {
		parts = append(parts, types.NewVar(token.NoPos, nil, "", tuple.At(i).Type()))
	}
	return types.NewTuple(parts...)
}

func spell(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return strings.ReplaceAll(types.TypeString(t, (*types.Package).Name), "interface{}", "any")
}

// printFields includes those that an embedded struct brings.
func printFields(name string, t types.Type) {
	fields, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		field := fields.Field(i)
		if field.Exported() {
			fmt.Printf("%s.%s %s\n", name, field.Name(), spell(field.Type()))
		}
		if field.Embedded() {
			printFields(name, field.Type())
		}
	}
}

func printType(name string, t types.Type) {
	if _, ok := t.Underlying().(*types.Struct); ok {
		fmt.Println(name, "type struct")
	} else {
		fmt.Println(name, "type", spell(t.Underlying()))
	}
	printFields(name, t)
	for _, receiver := range []struct {
		mark string
		t    types.Type
	}{{"", t}, {"*", types.NewPointer(t)}} {
		methods := types.NewMethodSet(receiver.t)
		for i := 0; i < methods.Len(); i++ {
			if method := methods.At(i); method.Obj().Exported() {
				fmt.Printf("(%s%s).%s %s\n", receiver.mark, name, method.Obj().Name(), spell(method.Type()))
			}
		}
	}
}

func compiled(path string) (io.ReadCloser, error) {
	list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
	list.Stderr = os.Stderr
	file, err := list.Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(file)))
}

func main() {
	from := importer.ForCompiler(token.NewFileSet(), "gc", compiled)
	for _, path := range os.Args[1:] {
		found, err := from.Import(path)
		if err != nil {
			log.Fatal(err)
		}
		for _, word := range found.Scope().Names() {
			if !token.IsExported(word) {
				continue
			}
			name := found.Name() + "." + word
			switch object := found.Scope().Lookup(word).(type) {
			case *types.TypeName:
				printType(name, object.Type())
			case *types.Const:
				fmt.Println(name, "const", spell(object.Type()), "=", object.Val())
			default:
				fmt.Println(name, spell(object.Type()))
			}
		}
	}
}
