# Writes r_answers.json: a made-up study, and what R makes of it. Needs Debian's r-cran-afex and r-cran-jsonlite.
#   Rscript tests/analysis/r_answers.R > tests/analysis/r_answers.json
suppressMessages({ library(afex); library(jsonlite) })
options(contrasts = c("contr.sum", "contr.poly"))
set.seed(1)

# 17 people in unequal groups do 2 x 3 conditions in the rows of a Williams square, and get better with practice.
d <- expand.grid(condition = 1:6, subject = 1:17)
d$position <- match((d$condition - d$subject) %% 6, c(0, 1, 5, 2, 4, 3))
d$a <- c("low", "high")[(d$condition - 1) %/% 3 + 1]
d$b <- c("x", "y", "z")[(d$condition - 1) %% 3 + 1]
d$group <- ifelse(d$subject <= 6, "young", "old")
d$hand <- ifelse(d$subject %in% c(1:3, 7:9), "left", "right")
d$value <- round(
  rnorm(17)[d$subject] + rnorm(102, sd = d$condition / 4) + 0.2 * d$condition * (1 + (d$group == "young")) -
    0.3 * d$position, 3)
d$condition <- LETTERS[d$condition]
data <- d
d$previous <- d$condition[match(paste(d$subject, d$position - 1), paste(d$subject, d$position))]
d$previous[is.na(d$previous)] <- "none"
for (name in setdiff(names(d), "value")) d[[name]] <- factor(d[[name]])

rows <- function(table) lapply(split(table, rownames(table)), function(row) unname(unlist(row)))
anova_of <- function(...) {  # df1, df2 (both corrected), F, partial eta squared, p
  fit <- suppressWarnings(suppressMessages(aov_ez("subject", "value", d, fun_aggregate = mean, ...)))
  rows(as.data.frame(suppressWarnings(anova(fit, es = "pes", correction = "GG")))[, c(1, 2, 4, 5, 6)])
}
adjusted <- function(d, response) {  # B minus A: difference, its interval, t, df, p
  fit <- lm(d[[response]] ~ subject + position + condition, d, contrasts = list(condition = "contr.treatment"))
  row <- summary(fit)$coefficients["conditionB", ]
  unname(c(row[1], confint(fit)["conditionB", ], row[3], fit$df.residual, row[4]))
}
f_of <- function(small, large) with(anova(small, large)[2, ], c(Df, Res.Df, F, `Pr(>F)`))
t_of <- function(test) unname(with(test, c(statistic, parameter, p.value, conf.int)))

pair <- droplevels(d[d$condition %in% c("A", "B"), ])
gain <- pair$value[pair$condition == "B"] - pair$value[pair$condition == "A"]
pair$rank <- c(rbind(0, sign(gain) * rank(abs(gain))))
gaps <- d[-c(2, 40), ]
full <- lm(value ~ subject + condition + position, gaps)
by_factor <- car::Anova(lm(value ~ subject + position + a * b, d), type = 3)
of <- function(condition) d$value[d$condition == condition]
side <- function(rows) tapply(d$value[rows], d$subject[rows], mean)
agree <- (d$a == "low") == (d$b == "x")

cat(toJSON(digits = 12, dataframe = "columns", auto_unbox = TRUE, list(
  made_by = paste(R.version.string, "with afex", packageVersion("afex"), "and car", packageVersion("car")),
  data = data,
  within = anova_of(within = c("a", "b")),
  mixed = anova_of(within = "condition", between = "group"),
  both = anova_of(within = c("a", "b"), between = c("group", "hand")),
  between = anova_of(between = c("group", "hand")),
  adjusted = adjusted(d, "value"),
  adjusted_gaps = adjusted(gaps, "value"),
  adjusted_ranks = adjusted(pair, "rank")[4:6],
  effects_gaps = list(
    condition = f_of(update(full, . ~ . - condition), full),
    position = f_of(update(full, . ~ . - position), full),
    carry_over = f_of(full, update(full, . ~ . + previous))),
  factors_adjusted = rows(as.data.frame(by_factor)[c("a", "b", "a:b"), c(2, 3, 4)]),
  paired = t_of(t.test(of("A"), of("B"), paired = TRUE)),
  welch = t_of(t.test(of("A")[1:6], of("A")[7:17])),
  ranks = list(
    a = wilcox.test(side(d$a == "low"), side(d$a == "high"), paired = TRUE)$p.value,
    b = friedman.test(tapply(d$value, list(d$subject, d$b), mean))$p.value,
    group = kruskal.test(side(TRUE), factor(1:17 <= 6))$p.value),
  rank_interaction = wilcox.test(side(agree & d$b != "z"), side(!agree & d$b != "z"), paired = TRUE)$p.value,
  holm = p.adjust(c(0.04, 0.001, 0.011, 0.012), "holm", n = 5)
)), "\n")
