// Package bench measures the built program from outside. docs/performance.md has the method and the figures.
package bench
