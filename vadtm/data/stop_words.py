"""Function words. Words with a subject of their own, such as state, interest or world, stay."""

ENGLISH = """
a about above accordingly across after afterwards again against ago albeit all almost alone along
already also although always am amid amidst among amongst an and another any anybody anyhow anyone
anything anyway anywhere are around as at be became because become becomes becoming been before
behind being below beneath beside besides between beyond both but by can cannot consequently could
despite did do does doing done down during each eight either else elsewhere enough etc even ever
every everybody everyone everything everywhere except few five for four from further furthermore
had has hath have having he hence her here hereafter hereby herein heretofore herewith hers herself
him himself his hitherto how however i if in indeed inside instead into is it its itself just least
less lest let likewise many may maybe me meanwhile merely might more moreover most mostly much must
my myself namely nearly neither never nevertheless nine no nobody none nonetheless nor not nothing
notwithstanding now nowhere of off often on once one ones only onto or other others otherwise ought
our ours ourselves out outside over own per perhaps quite rather really same seven several shall she
should since six so some somebody somehow someone something sometimes somewhat somewhere soon still
such ten than that the thee their theirs them themselves then thence there thereafter thereby
therefor therefore therein thereof thereon thereto thereupon therewith these they this those thou
though three through throughout thus thy till to together too toward towards two under unless unlike
until unto up upon us versus very via was we well were what whatever when whence whenever where
whereas whereby wherein wherever whether which whichever while whilst who whoever whom whose why
will with within without would yes yet you your yours yourself yourselves
"""

CHINESE = """
我们 你们 他们 她们 它们 咱们 自己 大家 人家 别人 各位 彼此 本身 自身 这个 那个
这些 那些 这样 那样 这种 那种 这里 那里 这么 那么 这次 那次 这是 这项 这一 哪个
哪些 哪里 什么 怎么 怎样 如何 为何 为什么 多少 其他 其它 其中 其余 其次 此外 此时
如此 以此 对此 为此 由此 从此 某些 某个 有些 有的 一些 一个 一种 一项 一次 一点
一切 一样 一般 一定 一直 一起 一再 一方面 另一方面 另外 各个 各种 各项 各自 各类 每个
任何 所有 许多 很多 不少 若干 几个 两个 三个 以及 并且 而且 或者 或是 还是 还有
还要 但是 可是 然而 不过 只是 虽然 尽管 即使 如果 假如 要是 只要 只有 除非 无论
不论 不管 因为 由于 所以 因此 因而 从而 于是 然后 而是 不是 不但 不仅 不只 甚至
以至 以致 以便 既然 否则 况且 何况 同时 总之 对于 关于 至于 根据 按照 依照 通过
经过 随着 为了 除了 作为 以来 以后 以前 以上 以下 以内 以外 之后 之前 之间 之中
之一 之下 之上 之外 当中 左右 等等 似的 的话 来说 而言 已经 曾经 正在 将要 就是
就要 也是 都是 总是 还会 仍然 依然 始终 往往 常常 非常 十分 特别 尤其 更加 比较
相当 几乎 大约 仅仅 也许 或许 当然 确实 其实 可以 可能 能够 应该 应当 必须 不能
不会 不要 不得 不可 不再 没有 并不 是否 加以 予以 得以 给予 进行 使得 所谓 例如
比如 是因为 就是说 也就是说 与此同时 不得不 越来越 本文 一是 二是 三是 四是 五是 六是 这儿 那儿
"""

# Inflections of "to be" and "to feel" in the Snowball lists that are also everyday nouns.
NOUNS = {"estado", "estados", "sentido", "sentidos", "era"}
