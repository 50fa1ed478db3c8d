# A method in base R, used by in_r.yaml.

# Regress each column on the leading eigenvectors of the network, and test them together.
eigen_f_test <- function(data, vectors = data$K) {
  U <- eigen(data$network, symmetric = TRUE)$vectors[, seq_len(vectors), drop = FALSE]
  X <- scale(data$X, scale = FALSE)
  left <- colSums(lm.fit(cbind(1, U), X)$residuals^2)
  freedom <- nrow(X) - vectors - 1
  statistic <- (colSums(X^2) - left) / vectors / (left / freedom)
  pvalues <- pf(statistic, vectors, freedom, lower.tail = FALSE)
  list(pvalues = pvalues, support = which(p.adjust(pvalues, "BH") <= 0.05))
}
