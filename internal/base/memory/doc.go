// Package memory reduces the resident set of an idle process.
package memory
