"""What Vouch knows: documents and their versions, answers, reviews, verified answers, conflicts and the graph."""
