package sandbox

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

const (
	// maxSource is what a ConfigMap can hold.
	maxSource = 1 << 20
	// maxNesting keeps the compiler's recursion small. Lua itself allows 200 levels.
	maxNesting = 1000
	// maxLookups keeps compiling under a second: gopher-lua searches a function's constants in turn.
	maxLookups = 200_000_000

	// A script cannot spell these names, so it cannot replace what they stand for.
	concatName, indexName, tailName = "(concat)", "(index)", "(tail)"
)

// A Program is a compiled script. Any number of calls may run it at once.
type Program struct {
	name  string
	proto *glua.FunctionProto
	// running keeps one script that hangs from occupying every slot for calls.
	running chan struct{}
}

// Compile returns errors as NAME:LINE: CAUSE.
func Compile(name, source string) (*Program, error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("%s: got %d bytes, want at most %d", name, len(source), maxSource)
	}
	source = strings.TrimPrefix(source, "\ufeff")
	if strings.HasPrefix(source, "#!") {
		source = "--" + source
	}
	chunk, err := parse.Parse(strings.NewReader(source), name)
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		if syntax.Pos.Line == parse.EOF {
			return nil, fmt.Errorf("%s:%d: %s at the end of the script", name, strings.Count(strings.TrimSpace(source), "\n")+1, syntax.Message)
		}
		return nil, fmt.Errorf("%s:%d: %s near %.40q", name, syntax.Pos.Line, syntax.Message, syntax.Token)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	r := rewriter{constants: map[string]bool{}}
	if r.walk(reflect.ValueOf(chunk), 0); r.tooDeep > 0 {
		return nil, fmt.Errorf("%s:%d: the code is nested too deeply", name, r.tooDeep)
	}
	if r.uses*len(r.constants) > maxLookups {
		return nil, fmt.Errorf("%s: has too many names and constants to compile quickly (%d); keep long lists in a string", name, len(r.constants))
	}
	prologue := &ast.LocalAssignStmt{Names: []string{concatName, indexName, tailName}, Exprs: []ast.Expr{&ast.Comma3Expr{}}}
	proto, err := glua.Compile(append([]ast.Stmt{prologue}, chunk...), name)
	if failure, ok := errors.AsType[*glua.CompileError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", name, failure.Line, failure.Message)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Program{name, proto, make(chan struct{}, concurrentCalls/2)}, nil
}

// A rewriter turns the two instructions that can allocate without bound into calls that ask the
// meter first: a .. b becomes concat(a, b), and t[k] = v becomes t[index(k)] = v. It also has tail
// calls counted, because an error's traceback takes memory for each.
type rewriter struct {
	constants map[string]bool
	uses      int
	line      int
	// tooDeep is the line at which maxNesting was exceeded.
	tooDeep int
}

// walk goes by reflection, so that no kind of syntax can hide an expression from it.
func (r *rewriter) walk(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Interface:
		node, ok := v.Interface().(ast.PositionHolder)
		if !ok {
			return
		}
		if r.line = max(node.Line(), 1); depth > maxNesting {
			r.tooDeep = r.line
			return
		}
		if concat, ok := node.(*ast.StringConcatOpExpr); ok {
			v.Set(reflect.ValueOf(call(concatName, concat, operands(concat)...)))
		}
		r.walk(v.Elem(), depth+1)
		if statement, ok := node.(*ast.ReturnStmt); ok && isTailCall(statement) {
			block := &ast.DoBlockStmt{Stmts: []ast.Stmt{&ast.FuncCallStmt{Expr: call(tailName, statement, &ast.NilExpr{})}, statement}}
			v.Set(reflect.ValueOf(block))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			r.walk(v.Elem(), depth)
			guardKeys(v.Interface())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			r.walk(v.Field(i), depth)
		}
	case reflect.Slice:
		for i := range v.Len() {
			r.walk(v.Index(i), depth)
		}
	case reflect.String:
		r.constants[v.String()] = true
		r.uses++
	default:
	}
}

func isTailCall(statement *ast.ReturnStmt) bool {
	if len(statement.Exprs) != 1 {
		return false
	}
	expr, isCall := statement.Exprs[0].(*ast.FuncCallExpr)
	return isCall && !expr.AdjustRet
}

func guardKeys(node any) {
	guard := func(key *ast.Expr) {
		if _, isText := (*key).(*ast.StringExpr); *key != nil && !isText {
			*key = call(indexName, *key, *key)
		}
	}
	switch n := node.(type) {
	case *ast.Field:
		guard(&n.Key)
	case *ast.AssignStmt:
		for _, target := range n.Lhs {
			if field, ok := target.(*ast.AttrGetExpr); ok {
				guard(&field.Key)
			}
		}
	}
}

// operands flattens a .. b .. c, so that the result is built once.
func operands(concat *ast.StringConcatOpExpr) []ast.Expr {
	const most = 32 // Each takes one of a function's 200 registers.
	parts := []ast.Expr{concat.Lhs}
	for {
		next, ok := concat.Rhs.(*ast.StringConcatOpExpr)
		if !ok || len(parts) == most {
			return append(parts, concat.Rhs)
		}
		parts, concat = append(parts, next.Lhs), next
	}
}

// call returns a call with one result, in which each argument counts as one value.
func call(name string, at ast.PositionHolder, args ...ast.Expr) ast.Expr {
	switch last := args[len(args)-1].(type) {
	case *ast.FuncCallExpr:
		last.AdjustRet = true
	case *ast.Comma3Expr:
		last.AdjustRet = true
	}
	function := &ast.IdentExpr{Value: name}
	expr := &ast.FuncCallExpr{Func: function, Args: args, AdjustRet: true}
	for _, node := range []ast.PositionHolder{function, expr} {
		node.SetLine(at.Line())
		node.SetLastLine(at.LastLine())
	}
	return expr
}
