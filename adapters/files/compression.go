package files

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

type decompressor func(io.Reader) (io.ReadCloser, error)

func compressionOf(path string) decompressor {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		return func(from io.Reader) (io.ReadCloser, error) { return gzip.NewReader(from) }
	case ".zst":
		return func(from io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(from, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		}
	}
	return nil
}
