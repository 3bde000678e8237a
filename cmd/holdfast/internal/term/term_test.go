package term

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEscape(t *testing.T) {
	assert.Equal(t, `é\x1b[2J\r\u009b\u202e\xff`+"\t", Escape("é\x1b[2J\r\u009b\u202e\xff\t", "\t"))
}
