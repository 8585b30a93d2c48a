package sourcecode

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

type goFile struct {
	File
	text string
}

// parseGo returns the declarations that go/parser recovers from text, even if it has syntax errors.
func parseGo(text string) File {
	parsed, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ParseComments|parser.SkipObjectResolution)
	f := &goFile{text: text}
	if parsed == nil {
		return f.File
	}
	for _, group := range parsed.Comments {
		for _, comment := range group.List {
			f.Comments = append(f.Comments, f.findSpan(comment))
		}
	}
	for _, declaration := range parsed.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			name := d.Name.Name
			if d.Recv != nil && len(d.Recv.List) > 0 {
				name = findFirstIdentifier(d.Recv.List[0].Type) + "." + name
			}
			index := f.addNode(name, d, d.Doc, -1)
			header := Span{f.Declarations[index].CodeStart, f.findSpan(d.Type).End}
			f.Declarations[index].Signature = formatSignature(text[header.Start:max(header.Start, header.End)])
		case *ast.GenDecl:
			f.addGeneralDeclaration(d)
		}
	}
	return f.File
}

func (f *goFile) addGeneralDeclaration(d *ast.GenDecl) {
	for _, spec := range d.Specs {
		var node ast.Node = d
		doc := d.Doc
		switch s := spec.(type) {
		case *ast.ValueSpec:
			if d.Lparen.IsValid() {
				node, doc = s, s.Doc
			}
			if len(s.Names) > 0 && s.Names[0].Name != "_" {
				f.addNode(s.Names[0].Name, node, doc, -1)
			}
		case *ast.TypeSpec:
			if d.Lparen.IsValid() {
				node, doc = s, s.Doc
			}
			f.addFields(s.Type, f.addNode(s.Name.Name, node, doc, -1))
		}
	}
}

// addFields adds the named fields or methods of typeExpression, a struct or interface type, as children of the
// declaration at index parent.
func (f *goFile) addFields(typeExpression ast.Expr, parent int) {
	var fields *ast.FieldList
	switch t := typeExpression.(type) {
	case *ast.StructType:
		fields = t.Fields
	case *ast.InterfaceType:
		fields = t.Methods
	default:
		return
	}
	for _, field := range fields.List {
		if len(field.Names) > 0 {
			f.addNode(field.Names[0].Name, field, field.Doc, parent)
		}
	}
}

func (f *goFile) addNode(name string, node ast.Node, doc *ast.CommentGroup, parent int) int {
	d := Declaration{Span: f.findSpan(node), Name: name, Parent: parent}
	d.CodeStart = d.Start
	firstLine, _, _ := strings.Cut(f.text[d.Start:min(d.End, d.Start+maxHeaderBytes)], "\n")
	d.Signature = formatSignature(firstLine)
	if doc != nil {
		d.Start = min(d.Start, f.findSpan(doc).Start)
	}
	d.IsPublic = parent < 0 || f.Declarations[parent].IsPublic
	for part := range strings.SplitSeq(name, ".") {
		d.IsPublic = d.IsPublic && token.IsExported(part)
	}
	f.Declarations = append(f.Declarations, d)
	return len(f.Declarations) - 1
}

// findSpan converts the positions of node, which start at 1, and may be out of range after a syntax error.
func (f *goFile) findSpan(node ast.Node) Span {
	start := min(max(int(node.Pos())-1, 0), len(f.text))
	return Span{start, min(max(int(node.End())-1, start), len(f.text))}
}

func findFirstIdentifier(expression ast.Expr) (name string) {
	ast.Inspect(expression, func(node ast.Node) bool {
		if identifier, ok := node.(*ast.Ident); ok && name == "" {
			name = identifier.Name
		}
		return name == ""
	})
	return name
}
