package hdfs

import (
	"encoding/binary"
	"errors"
	"net"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
	"google.golang.org/protobuf/encoding/protowire"
)

// A sealer signs or encrypts requests to a NameNode, as hadoop.rpc.protection asks. The library
// agrees to that in the handshake and checks the replies, but sends its requests as they are.
//
// Each write is one packet: a length, and then a header and a message, each after a varint of its size.
type sealer struct {
	net.Conn
	key   types.EncryptionKey
	least byte // The weakest layer that the settings allow.

	layer    byte   // Zero until the handshake ends.
	header   []byte // That of the handshake's packets, which sealed ones share.
	sequence uint64
}

// The security layers of RFC 4752, and the parts of Hadoop's RpcSaslProto.
const (
	plainLayer, signedLayer, privateLayer = 1, 2, 4

	stateField, tokenField   = 2, 3
	responseState, wrapState = 4, 5
)

var errWeakProtection = errors.New("the NameNode offers less protection than hadoop.rpc.protection demands")

func (s *sealer) Write(packet []byte) (int, error) {
	if s.layer == 0 {
		if s.follow(packet); s.layer != 0 && s.layer < s.least {
			return 0, errWeakProtection
		}
		return s.Conn.Write(packet)
	} else if s.layer < signedLayer {
		return s.Conn.Write(packet)
	}
	token, err := s.wrap(packet)
	if err != nil {
		return 0, err
	}
	message := protowire.AppendVarint(protowire.AppendTag(nil, stateField, protowire.VarintType), wrapState)
	message = protowire.AppendBytes(protowire.AppendTag(message, tokenField, protowire.BytesType), token)
	body := protowire.AppendBytes(protowire.AppendBytes(nil, s.header), message)
	if _, err := s.Conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)); err != nil {
		return 0, err
	}
	return len(packet), nil
}

// follow looks for the handshake's last packet, whose token names the layers that the NameNode may pick from.
func (s *sealer) follow(packet []byte) {
	header, size := protowire.ConsumeBytes(packet[4:])
	if size < 0 {
		return
	}
	message, _ := protowire.ConsumeBytes(packet[4+size:])
	start := []byte{byte(protowire.EncodeTag(stateField, protowire.VarintType)), responseState, byte(protowire.EncodeTag(tokenField, protowire.BytesType))}
	if len(message) < len(start) || !slices.Equal(message[:len(start)], start) {
		return
	}
	if token, _ := protowire.ConsumeBytes(message[len(start):]); len(token) > gssapi.HdrLen {
		s.header, s.layer = slices.Clone(header), token[gssapi.HdrLen]
	}
}

// wrap makes a token of RFC 4121.
func (s *sealer) wrap(packet []byte) ([]byte, error) {
	s.sequence++
	if s.layer >= privateLayer {
		const sealed = 2
		header := binary.BigEndian.AppendUint64([]byte{5, 4, sealed, gssapi.FillerByte, 0, 0, 0, 0}, s.sequence)
		encrypted, err := crypto.GetEncryptedData(slices.Concat(packet, header), s.key, keyusage.GSSAPI_INITIATOR_SEAL, 0)
		return append(header, encrypted.Cipher...), err
	}
	token, err := gssapi.NewInitiatorWrapToken(packet, s.key)
	if err != nil {
		return nil, err
	}
	token.SndSeqNum, token.CheckSum = s.sequence, nil
	if err := token.SetCheckSum(s.key, keyusage.GSSAPI_INITIATOR_SEAL); err != nil {
		return nil, err
	}
	return token.Marshal()
}
