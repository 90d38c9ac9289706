function crc = munin_crc32(bytes) %#codegen
%MUNIN_CRC32 The CRC-32 of Ethernet and zip, of a uint8 vector.
crc = uint32(4294967295);
for k = 1:numel(bytes)
    crc = bitxor(crc, uint32(bytes(k)));
    for bit = 1:8
        if bitand(crc, uint32(1)) ~= 0
            crc = bitxor(bitshift(crc, -1), uint32(3988292384));
        else
            crc = bitshift(crc, -1);
        end
    end
end
crc = bitxor(crc, uint32(4294967295));
end
