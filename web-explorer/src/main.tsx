import { QueryClientProvider } from '@tanstack/react-query'
import { createRoot } from 'react-dom/client'
import { Router } from 'wouter'
import { App } from './app.js'
import { copyExactly } from './frame/copying.js'
import { BASE } from './node/address.js'
import { answers } from './node/ask.js'

// A browser asks for the icon again at each page, and its address is relative to the first.
const icon = document.querySelector<HTMLLinkElement>('link[rel=icon]')!
icon.setAttribute('href', icon.href)

document.addEventListener('copy', copyExactly)

createRoot(document.getElementById('root')!).render(
  <QueryClientProvider client={answers}>
    <Router base={BASE}>
      <App />
    </Router>
  </QueryClientProvider>,
)
