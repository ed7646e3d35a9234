// Package ranking orders plans as a ga.Goal describes, for flat problems and stage graphs alike.
package ranking
