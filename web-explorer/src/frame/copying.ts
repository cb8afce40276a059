/** Selected text is copied as what it stands for: a shortened id whole, and a character's code as that character. */
export function copyExactly(event: ClipboardEvent): void {
  const selection = getSelection()
  if (!selection || selection.isCollapsed) return
  let [done, rest] = ['', selection.toString()]
  for (const element of document.querySelectorAll<HTMLElement>('[data-exact]')) {
    const at = selection.containsNode(element, true) ? rest.indexOf(element.textContent) : -1
    if (at < 0) continue
    done += rest.slice(0, at) + element.dataset.exact
    rest = rest.slice(at + element.textContent.length)
  }
  if (done === '') return
  event.clipboardData!.setData('text/plain', done + rest)
  event.preventDefault()
}
