function force_n = munin_clamp(force_n, limit_n) %#codegen
%MUNIN_CLAMP The force shortened to the limit with its direction kept, or zero if it is not finite.
length_n = sqrt(sum(force_n .^ 2));
if ~isfinite(length_n)
    force_n(:) = 0;
elseif length_n > limit_n
    force_n = force_n * (limit_n / length_n);
end
end
