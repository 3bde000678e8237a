// Package sandbox runs Lua within limits. Each call has an interpreter of its own, so it sees
// nothing that another left behind.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	glua "github.com/yuin/gopher-lua"

	"holdfast.dev/holdfast/interpreter/tree"
)

// All calls together keep at most 2 + 6/8 budgets alive: 176 MiB by default.
const (
	concurrentCalls, largeCalls = 8, 2
	// smallShare is the part of its budget that a call may use without counting as large.
	smallShare = 8
)

const (
	// maxCalls is the depth of recursion, and maxSlots the number of values on the stack.
	maxCalls, maxSlots = 256, 1 << 17
	maxTailCalls       = 500_000
	maxMessage         = 1024
)

// Limits bound each call, and all calls that share them.
type Limits struct {
	timeout        time.Duration
	memory         int64
	running, large chan struct{}
}

// NewLimits gives each call a deadline and a budget in bytes.
func NewLimits(timeout time.Duration, memory int64) *Limits {
	return &Limits{timeout, memory, make(chan struct{}, concurrentCalls), make(chan struct{}, largeCalls)}
}

// An Env is what a call may know and do beyond its arguments.
type Env struct {
	Limits  *Limits
	Cluster string
	Log     func(message string)
	// Allowance may shorten the call's time. It is asked when the call's turn has come.
	Allowance func(timeout time.Duration) time.Duration
	// Overran is told of a call that has used up its time, before the next one gets its turn.
	Overran func(err error, allowed time.Duration)
	// Secret keeps out of errors and logs any text that the script could have taken from its arguments.
	Secret bool
}

// A Call is a script that has been loaded and is ready to be asked.
type Call struct {
	Env
	name  string
	state *glua.LState
	meter *meter
	values
	modules           map[string]glua.LValue
	logged, tailCalls int
}

// Run loads the program and hands it to use, within the limits. Errors begin with the script's name.
func (p *Program) Run(ctx context.Context, env Env, use func(*Call) error) error {
	queueing, stop := context.WithTimeout(ctx, env.Limits.timeout*3/2)
	defer stop()
	for _, turns := range []chan struct{}{p.running, env.Limits.running} {
		select {
		case turns <- struct{}{}:
			defer func() { <-turns }()
		case <-queueing.Done():
			return fmt.Errorf("%s: other calls are running, and its turn did not come: %w", p.name, queueing.Err())
		}
	}
	allowed := env.Limits.timeout
	if env.Allowance != nil {
		allowed = env.Allowance(allowed)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, allowed, timeout(allowed))
	defer cancel()

	state := glua.NewState(glua.Options{
		SkipOpenLibs: true, CallStackSize: maxCalls, MinimizeStackMemory: true,
		RegistrySize: 256, RegistryGrowStep: 4096, RegistryMaxSize: maxSlots,
	})
	defer state.Close()
	c := &Call{Env: env, name: p.name, state: state, meter: newMeter(ctx, state, env.Limits)}
	defer c.meter.close()
	c.openLibraries()
	state.SetContext(c.meter)

	var refusal error
	state.Push(state.NewFunction(func(*glua.LState) int {
		c.call(state.NewFunctionFromProto(p.proto), 0, state.NewFunction(c.concat), state.NewFunction(c.index), state.NewFunction(c.tail))
		refusal = use(c)
		return 0
	}))
	switch err := state.PCall(0, 0, nil); {
	case err != nil || c.meter.err != nil:
		if err = c.explain(err); env.Overran != nil && errors.Is(err, timeout(allowed)) {
			env.Overran(err, allowed)
		}
		return err
	case refusal != nil:
		return fmt.Errorf("%s: %w", p.name, refusal)
	default:
		return nil
	}
}

type timeout time.Duration

func (t timeout) Error() string { return "ran longer than its " + time.Duration(t).String() }

func (timeout) Unwrap() error { return context.DeadlineExceeded }

// Defines reports whether the script has a global function of that name.
func (c *Call) Defines(function string) bool {
	return c.state.G.Global.RawGetString(function).Type() == glua.LTFunction
}

// Retain calls the script's Retain.
func (c *Call) Retain(desired, observed tree.Value) (tree.Value, error) {
	first := c.toLua(desired, nil)
	result := c.call(c.state.GetGlobal("Retain"), 1, first, c.toLua(observed, first))[0]
	if result.Type() != glua.LTTable {
		return tree.Value{}, fmt.Errorf("Retain returned %s, want the object", result.Type())
	}
	object, err := c.fromLua(result, shapes{desired, observed}, true)
	if err != nil {
		return tree.Value{}, fmt.Errorf("the result of Retain: %w", err)
	}
	return object, nil
}

// Paused calls the script's Paused. Nil is no answer: a forgotten return must not lift a pause.
func (c *Call) Paused(object tree.Value) (paused bool, reason string, err error) {
	results := c.call(c.state.GetGlobal("Paused"), 2, c.toLua(object, nil))
	if results[0].Type() != glua.LTBool {
		return false, "", fmt.Errorf("Paused returned %s, want true or false", results[0].Type())
	}
	return results[0] == glua.LTrue, clip(glua.LVAsString(results[1])), nil
}

func (c *Call) call(function glua.LValue, results int, args ...glua.LValue) []glua.LValue {
	c.state.Push(function)
	for _, arg := range args {
		c.state.Push(arg)
	}
	c.meter.clearPending()
	c.state.Call(len(args), results)
	values := make([]glua.LValue, results)
	for i := range values {
		values[i] = c.state.Get(i - results)
	}
	c.state.Pop(results)
	return values
}

var (
	position = regexp.MustCompile(`^(:[0-9]+)?: *`)
	// valueFreePrefix matches the interpreter's own messages, up to where they would quote a value.
	valueFreePrefix = regexp.MustCompile(`^(attempt to [a-z ]+-(table|function) object(\([a-z]+\))?|bad argument #[0-9]+ to [a-z_]+|cannot perform [a-z ]+|stack overflow)`)
)

// explain returns NAME:LINE: CAUSE.
func (c *Call) explain(err error) error {
	var message string
	if failure, ok := errors.AsType[*glua.ApiError](err); ok {
		if message = glua.LVAsString(failure.Object); message == "" {
			message = "raised an error that is " + failure.Object.Type().String()
		}
	}
	message = strings.TrimSpace(clip(message))
	line := ""
	if rest, named := strings.CutPrefix(message, c.name); named {
		if parts := position.FindStringSubmatch(rest); parts != nil {
			line, message = parts[1], rest[len(parts[0]):]
		}
	}
	switch {
	case c.meter.err != nil:
		return fmt.Errorf("%s%s: %w", c.name, line, c.meter.err)
	case isOverflow(message):
		message = errOverflow.Error()
	case c.Secret:
		message = strings.TrimSpace(valueFreePrefix.FindString(message) + " (more is not shown for a Secret)")
	}
	return fmt.Errorf("%s%s: %s", c.name, line, message)
}

func clip(text string) string {
	if len(text) > maxMessage {
		return strings.ToValidUTF8(text[:maxMessage], "") + "..."
	}
	return text
}
